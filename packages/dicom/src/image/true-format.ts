import type { PixelFormat, Samples } from '../codecs/samples.ts';

const PROBED_ROWS = 24;
/** One wrap-around outweighs thousands of ordinary steps, so a wrong reading loses by far more than this. */
const CLEARLY_SMOOTHER = 4;

/** Stretches of rows from the middle of the picture, read in this way. */
function probe({ data, width, height, precision }: Samples, { bitsStored, signed }: PixelFormat): Int32Array[] {
  const unused = 32 - Math.min(bitsStored, precision);
  return Array.from({ length: PROBED_ROWS }, (_, row) => {
    const start = Math.floor(height * (0.25 + (0.5 * row) / PROBED_ROWS)) * width + (width >> 2);
    const values = new Int32Array(data.subarray(start, start + (width >> 1)));
    for (let x = 0; x < values.length; x++) {
      values[x] = signed ? (values[x]! << unused) >> unused : (values[x]! << unused) >>> unused;
    }
    return values;
  });
}

/** The sum of squared steps between values that lie `apart`. */
function roughness(rows: Int32Array[], apart = 1): number {
  let sum = 0;
  for (const row of rows) for (let x = apart; x < row.length; x++) sum += (row[x]! - row[x - apart]!) ** 2;
  return sum;
}

/** Roughness on a scale of its own, so that readings of any range compare. */
function grain(rows: Int32Array[]): number {
  return roughness(rows) / roughness(rows, rows[0]!.length >> 2);
}

/** A gateway may relabel a file's byte order without recoding its pixels. Smooth parts then survive as contour lines. */
export function inTrueByteOrder(samples: Samples, format: PixelFormat): Samples {
  const { data, precision } = samples;
  if (precision < 16) return samples;
  const words = probe(samples, { ...format, bitsStored: 16 });
  const limit = Math.min(grain(probe(samples, format)), grain(words)) / CLEARLY_SMOOTHER;
  for (const row of words) {
    for (let x = 0; x < row.length; x++) row[x] = ((row[x]! & 0xff) << 8) | ((row[x]! >> 8) & 0xff);
  }
  if (!(grain(words) < limit)) return samples;
  const swapped = new Uint16Array(data);
  Buffer.from(swapped.buffer).swap16();
  return { ...samples, data: swapped };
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
  const limit = roughness(probe(samples, stated)) / CLEARLY_SMOOTHER;
  const otherSign = { ...stated, signed: !stated.signed };
  // Approximate samples are clipped, not masked, and their codestream states their sign.
  return (
    (samples.approximate ? [deeper] : [deeper, otherSign]).find((other) => roughness(probe(samples, other)) < limit) ??
    stated
  );
}
