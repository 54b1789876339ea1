import { expectShape, unsupported, type PixelFormat, type Samples } from '../samples.ts';
import { decodeJpegLs } from './jpeg-ls.ts';
import { decodeLossless } from './lossless.ts';
import { decodeLossy } from './lossy.ts';
import { expectEndOfImage, MARKERS, readFrame } from './segments.ts';

export function decodeJpeg(stream: Uint8Array, format: PixelFormat): Samples | Promise<Samples> {
  const frame = readFrame(stream);
  expectShape(frame, format);
  expectEndOfImage(stream, frame);
  const { marker, precision } = frame;
  if (marker === MARKERS.jpegLs) return decodeJpegLs(stream, frame, format);
  if (marker === MARKERS.lossless) return decodeLossless(stream, frame, format);
  if (marker <= MARKERS.progressive && (precision === 8 || precision === 12)) return decodeLossy(stream, frame, format);
  throw unsupported('hierarchical or arithmetic JPEG');
}
