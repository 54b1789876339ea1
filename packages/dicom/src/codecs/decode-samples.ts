import { Refusal } from '@hilum/core';
import type { DataElement } from '../file/element-reader.ts';
import { MULTI_FRAME } from '../selection/select-image.ts';
import { isJpeg2000 } from './jpeg-2000/codestream.ts';
import { decodeJpeg2000 } from './jpeg-2000/decode.ts';
import { decodeJpeg } from './jpeg/decode.ts';
import { isJpeg } from './jpeg/segments.ts';
import { decodeNative } from './native.ts';
import { decodeRle } from './rle.ts';
import { corruptPixels, cutPixels, unsupported, type PixelFormat, type Samples } from './samples.ts';

const RLE = '1.2.840.10008.1.2.5';
const ENCAPSULATED_UNCOMPRESSED = '1.2.840.10008.1.2.1.98';
const NATIVE = /^1\.2\.840\.10008\.1\.2(\.1|\.1\.99|\.2)?$/;
const JPEG_FAMILY = /^1\.2\.840\.10008\.1\.2\.4\.([5-8]\d|9[0-3]|20[1-3])$/;

function unsupportedSyntax(syntax = ''): Error {
  return unsupported(/^[\d.]{1,64}$/.test(syntax) ? `the transfer syntax ${syntax}` : 'this transfer syntax');
}

/** Number of Frames may be missing or wrong. Each frame starts a fragment (PS3.5 A.4), with the same header as the first. */
function holdsSeveralFrames([first, ...others]: Uint8Array[]): boolean {
  const header = Buffer.from(first!.subarray(0, 4));
  return header.length === 4 && others.some((fragment) => header.equals(fragment.subarray(0, 4)));
}

/**
 * The codestream, not the stated syntax, picks the decoder: gateways relabel files without recoding them. A codec that
 * can do so cheaply reduces the picture by up to `maxStep`, a power of two.
 */
export async function decodeSamples(
  pixelData: DataElement,
  syntax: string | undefined,
  format: PixelFormat,
  maxStep: number,
): Promise<Samples> {
  const known = syntax === undefined || syntax === RLE || NATIVE.test(syntax) || JPEG_FAMILY.test(syntax);
  if (!pixelData.fragments) {
    if (!known) throw unsupportedSyntax(syntax);
    return decodeNative(pixelData, format);
  }
  const fragments = pixelData.fragments.slice(1);
  if (fragments.length === 0) throw cutPixels();
  const stream = fragments.length === 1 ? fragments[0]! : Buffer.concat(fragments);
  if (syntax === ENCAPSULATED_UNCOMPRESSED) return decodeNative({ ...pixelData, value: stream }, format);
  if (holdsSeveralFrames(fragments)) throw new Refusal(MULTI_FRAME.code, MULTI_FRAME.message);
  if (isJpeg(stream)) return decodeJpeg(stream, format);
  if (isJpeg2000(stream)) return decodeJpeg2000(stream, format, maxStep);
  if (syntax === RLE) return decodeRle(stream, format);
  throw known ? corruptPixels('it does not start as a codestream does') : unsupportedSyntax(syntax);
}
