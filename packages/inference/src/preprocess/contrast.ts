const BINS = 2048;
/** The share of pixels that may clip at each end: burned-in text and metal must not set the range. */
const TAIL = 0.01;
/** The greys that those two quantiles are given. */
const DARK = 0.02 * 255;
const BRIGHT = 0.95 * 255;

function quantile(histogram: Uint32Array, rank: number): number {
  let bin = 0;
  let below = 0;
  while (below + histogram[bin]! < rank) below += histogram[bin++]!;
  return bin + (rank - below) / histogram[bin]!;
}

/** To 8 bits on a fixed range, so that the bit depth and a wide window make no difference. */
export function stretchContrast(pixels: Float32Array): Uint8Array {
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < pixels.length; i++) {
    const value = pixels[i]!;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  const toBin = (BINS - 1) / (max - min || 1);
  const histogram = new Uint32Array(BINS);
  for (let i = 0; i < pixels.length; i++) histogram[((pixels[i]! - min) * toBin) | 0]!++;

  const low = quantile(histogram, TAIL * pixels.length);
  const high = quantile(histogram, (1 - TAIL) * pixels.length);
  const gain = (toBin * (BRIGHT - DARK)) / (high - low);
  const offset = DARK - gain * (min + low / toBin);
  const stretched = new Uint8ClampedArray(pixels.length);
  for (let i = 0; i < pixels.length; i++) stretched[i] = pixels[i]! * gain + offset;
  return new Uint8Array(stretched.buffer);
}

/** The negative of a stretched picture, with the two quantiles still on their own greys. */
export function negativeOf(pixels: Uint8Array): Uint8Array {
  return pixels.map((value) => Math.max(0, Math.round(DARK + BRIGHT - value)));
}
