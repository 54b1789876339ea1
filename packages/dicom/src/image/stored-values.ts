import type { PixelFormat, Samples } from '../codecs/samples.ts';

export interface StoredValues {
  /** The stored value that each bit pattern of a sample stands for. */
  byPattern: Int32Array;
  bits: number;
}

/** Many files state a High Bit at the top of the word, yet keep their data at the bottom. */
function shiftOf({ data, precision }: Samples, { bitsStored, highBit, bitsAllocated }: PixelFormat): number {
  const shift = highBit + 1 - bitsStored;
  if (shift === 0 || precision < bitsAllocated) return 0;
  const sign = (2 ** bitsAllocated - 1) >> bitsStored;
  return data.some((sample) => sample >> bitsStored !== 0 && sample >> bitsStored !== sign) ? shift : 0;
}

/** Masks to the stored bits and extends the sign (PS3.5 8.1.1). */
export function storedValuesOf(samples: Samples, format: PixelFormat): StoredValues {
  const wordBits = 8 * samples.data.BYTES_PER_ELEMENT;
  const bits = Math.min(format.bitsStored, samples.precision);
  const lowest = format.signed ? -(2 ** (bits - 1)) : 0;
  const highest = lowest + 2 ** bits - 1;
  const unused = 32 - (samples.approximate ? wordBits : bits);
  const shift = shiftOf(samples, format);
  const byPattern = new Int32Array(2 ** wordBits);
  for (let pattern = 0; pattern < byPattern.length; pattern++) {
    const raised = (pattern >> shift) << unused;
    byPattern[pattern] = Math.min(highest, Math.max(lowest, format.signed ? raised >> unused : raised >>> unused));
  }
  return { byPattern, bits };
}
