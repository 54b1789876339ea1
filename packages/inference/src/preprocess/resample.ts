import { cubicWeight, type Box } from '@hilum/core';
import type { GreyImage } from '@hilum/dicom';

/** For each output sample, `taps` weights on the input samples from `starts`. */
interface Filter {
  starts: Int32Array;
  weights: Float32Array;
  taps: number;
}

function filterFor(from: number, length: number, available: number, side: number): Filter {
  const step = length / side;
  const stretch = Math.max(1, step);
  const taps = Math.min(available, Math.ceil(4 * stretch));
  const starts = new Int32Array(side);
  const weights = new Float32Array(side * taps);
  for (let i = 0; i < side; i++) {
    const centre = from + (i + 0.5) * step - 0.5;
    const start = Math.max(0, Math.min(available - taps, Math.floor(centre - 2 * stretch) + 1));
    let sum = 0;
    for (let tap = 0; tap < taps; tap++) sum += weights[i * taps + tap] = cubicWeight((start + tap - centre) / stretch);
    for (let tap = 0; tap < taps; tap++) weights[i * taps + tap]! /= sum;
    starts[i] = start;
  }
  return { starts, weights, taps };
}

/** Filters each row and writes it as a column, so that two passes do both directions. Four rows share each weight. */
function filterAndTranspose(input: Float32Array, rows: number, { starts, weights, taps }: Filter): Float32Array {
  const width = input.length / rows;
  const output = new Float32Array(starts.length * rows);
  for (let next = 0; next < rows; next += 4) {
    const row = Math.min(next, rows - 4);
    for (let i = 0; i < starts.length; i++) {
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let tap = i * taps, end = tap + taps, at = row * width + starts[i]!; tap < end; tap++, at++) {
        const weight = weights[tap]!;
        a += weight * input[at]!;
        b += weight * input[at + width]!;
        c += weight * input[at + 2 * width]!;
        d += weight * input[at + 3 * width]!;
      }
      const to = i * rows + row;
      output[to] = a;
      output[to + 1] = b;
      output[to + 2] = c;
      output[to + 3] = d;
    }
  }
  return output;
}

/** A box of the image as a square, by the anti-aliased bicubic filter with which the CNNs' images were resized. */
export function resample({ pixels, width, height }: GreyImage, box: Box, side: number): Float32Array {
  const across = filterAndTranspose(pixels, height, filterFor(box.x, box.width, width, side));
  return filterAndTranspose(across, side, filterFor(box.y, box.height, height, side));
}
