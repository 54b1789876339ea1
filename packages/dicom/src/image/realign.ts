import { cubicWeight, type Size } from '@hilum/core';

/** Output pixel `i` lies at `start + i` of the input. */
export interface Axis {
  start: number;
  count: number;
}

/** Resamples each row and writes it as a column, so that two passes treat both axes. */
function shiftAndTranspose(pixels: Float32Array, { width, height }: Size, { start, count }: Axis): Float32Array {
  const whole = Math.floor(start);
  const weightOf = (tap: number): number => cubicWeight(whole + tap - start);
  const [a, b, c, d] = [weightOf(-1), weightOf(0), weightOf(1), weightOf(2)];
  const output = new Float32Array(count * height);
  for (let y = 0; y < height; y++) {
    const row = y * width;
    const at = (x: number): number => pixels[row + Math.min(width - 1, Math.max(0, whole + x))]!;
    let [first, second, third] = [at(-1), at(0), at(1)];
    for (let x = 0; x < count; x++) {
      const fourth = pixels[row + Math.min(width - 1, Math.max(0, whole + x + 2))]!;
      const grey = a * first + b * second + c * third + d * fourth;
      output[x * height + y] = grey < 0 ? 0 : grey > 1 ? 1 : grey;
      first = second;
      second = third;
      third = fourth;
    }
  }
  return output;
}

/**
 * A wavelet's low-pass samples are centred on the first source pixel of each cell, not on its middle. Left so, a JPEG 2000
 * picture would lie nearly half a pixel off the same one stored in any other way, which a CNN notices.
 */
export function realigned(pixels: Float32Array, size: Size, across: Axis, down: Axis): Float32Array {
  return shiftAndTranspose(shiftAndTranspose(pixels, size, across), { width: size.height, height: across.count }, down);
}
