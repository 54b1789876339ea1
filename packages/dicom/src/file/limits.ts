import { Refusal } from '@hilum/core';

/** Each lies well above anything real: a large detector gives 4,300 × 4,300 pixels in 37 MB. */
export const LIMITS = {
  bytes: 256 * 2 ** 20,
  /** A deflated file may always grow to `inflated` bytes, and past that to `inflation` times its own size. */
  inflated: 40 * 2 ** 20,
  inflation: 16,
  pixels: 8192 * 8192,
  /** Sequences within sequences. */
  nesting: 32,
  /** Data elements, items and fragments in one file. */
  elements: 2_000_000,
  /** Of a JPEG 2000 image. */
  tiles: 16_384,
} as const;

const UNITS = {
  bytes: 'bytes',
  pixels: 'pixels',
  nesting: 'levels of nested sequences',
  elements: 'data elements',
  tiles: 'JPEG 2000 tiles',
};

export function overLimit(limit: keyof typeof UNITS): Refusal {
  return new Refusal('over-limit', `The file has more than ${LIMITS[limit].toLocaleString('en')} ${UNITS[limit]}.`);
}
