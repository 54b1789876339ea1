import type { PixelFormat, Samples } from '../codecs/samples.ts';

export interface StoredValues {
  /** The stored value that each bit pattern of a sample stands for. */
  byPattern: Int32Array;
  bits: number;
}

/** Masks to the stored bits and extends the sign (PS3.5 8.1.1). */
export function storedValuesOf(samples: Samples, format: PixelFormat): StoredValues {
  const wordBits = 8 * samples.data.BYTES_PER_ELEMENT;
  const bits = Math.min(format.bitsStored, samples.precision);
  const lowest = format.signed ? -(2 ** (bits - 1)) : 0;
  const highest = lowest + 2 ** bits - 1;
  const unused = 32 - (samples.approximate ? wordBits : bits);
  const shift = format.highBit + 1 - format.bitsStored;
  const byPattern = new Int32Array(2 ** wordBits);
  for (let pattern = 0; pattern < byPattern.length; pattern++) {
    const raised = (pattern >> shift) << unused;
    byPattern[pattern] = Math.min(highest, Math.max(lowest, format.signed ? raised >> unused : raised >>> unused));
  }
  return { byPattern, bits };
}
