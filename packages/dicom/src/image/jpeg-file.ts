import { decodeJpeg } from '../codecs/jpeg/decode.ts';
import { readFrame } from '../codecs/jpeg/segments.ts';
import { LIMITS, overLimit } from '../file/limits.ts';
import { lumaOf } from './colour.ts';
import type { GreyImage } from './grey-image.ts';
import { reduceSamples, type ReduceOptions } from './reduce.ts';

/** A JPEG file outside DICOM, held to the same checks for damage as one within it. */
export async function decodeJpegFile(bytes: Uint8Array, options?: ReduceOptions): Promise<GreyImage> {
  const { width, height, channels, precision } = readFrame(bytes);
  if (width * height > LIMITS.pixels) throw overLimit('pixels');
  const depth = { bitsAllocated: precision > 8 ? 16 : 8, bitsStored: precision, highBit: precision - 1 };
  const format = { width, height, channels, ...depth, signed: false, planar: false, photometric: '' };
  return reduceSamples(lumaOf(await decodeJpeg(bytes, format), precision), format, options);
}
