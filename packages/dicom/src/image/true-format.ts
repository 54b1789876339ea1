import type { PixelFormat, Samples } from '../codecs/samples.ts';

const PROBED_ROWS = 24;
/** One wrap-around outweighs thousands of ordinary steps, so a wrong reading loses by far more than this. */
const CLEARLY_SMOOTHER = 4;

/** The sum of squared steps between neighbours in the middle of the picture, read in this way. */
function roughness({ data, width, height, precision }: Samples, { bitsStored, signed }: PixelFormat): number {
  const unused = 32 - Math.min(bitsStored, precision);
  let sum = 0;
  for (let row = 0; row < PROBED_ROWS; row++) {
    const start = Math.floor(height * (0.25 + (0.5 * row) / PROBED_ROWS)) * width + (width >> 2);
    for (let index = start, previous = 0; index < start + (width >> 1); index++) {
      const value = signed ? (data[index]! << unused) >> unused : (data[index]! << unused) >>> unused;
      if (index > start) sum += (value - previous) ** 2;
      previous = value;
    }
  }
  return sum;
}

/** Many files state a High Bit at the top of the word, yet keep their data at the bottom. */
function liesHigh({ data, precision }: Samples, { bitsStored, highBit, bitsAllocated }: PixelFormat): boolean {
  if (highBit < bitsStored || precision < bitsAllocated) return false;
  const sign = (2 ** bitsAllocated - 1) >> bitsStored;
  return data.some((sample) => sample >> bitsStored !== 0 && sample >> bitsStored !== sign);
}

/**
 * The header's format, unless the samples plainly contradict it. With too few Bits Stored or the wrong sign, greys wrap
 * around into contour lines, and the result still looks enough like a chest to be scored.
 */
export function trueFormat(samples: Samples, format: PixelFormat): PixelFormat {
  if (liesHigh(samples, format)) return format;
  const stated = { ...format, highBit: format.bitsStored - 1 };
  const deeper = { ...stated, bitsStored: samples.precision, highBit: samples.precision - 1 };
  const limit = roughness(samples, stated) / CLEARLY_SMOOTHER;
  const otherSign = { ...stated, signed: !stated.signed };
  // Approximate samples are clipped, not masked, and their codestream states their sign.
  return (
    (samples.approximate ? [deeper] : [deeper, otherSign]).find((other) => roughness(samples, other) < limit) ?? stated
  );
}
