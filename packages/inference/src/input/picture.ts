import { messageOf, Refusal } from '@hilum/core';
import { LIMITS, loadSharp, overLimit, reduceSamples, type GreyImage, type ReduceOptions } from '@hilum/dicom';

const SIGNATURES = [Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.from('ffd8ff', 'hex')];
const DICOM_PREFIX = Buffer.from('DICM');

/** A PNG or a JPEG. A DICOM preamble may hold anything, their signatures included. */
export function isPicture(bytes: Uint8Array): boolean {
  return (
    SIGNATURES.some((signature) => signature.equals(bytes.subarray(0, signature.length))) &&
    !DICOM_PREFIX.equals(bytes.subarray(128, 132))
  );
}

/** Source pixels are those stored, whatever an EXIF tag says: the gate sets a chest upright from its anatomy. */
export async function decodePicture(bytes: Uint8Array, options?: ReduceOptions): Promise<GreyImage> {
  const sharp = await loadSharp();
  try {
    const picture = sharp(bytes, { limitInputPixels: false, ignoreIcc: true, failOn: 'warning' });
    const { width, height, depth } = await picture.metadata();
    if (width * height > LIMITS.pixels) throw overLimit('pixels');
    const deep = depth === 'ushort';
    const data = await picture
      .flatten()
      .toColourspace(deep ? 'grey16' : 'b-w')
      .raw({ depth: deep ? 'ushort' : 'uchar' })
      .toBuffer();
    return reduceSamples(
      deep ? new Uint16Array(data.buffer, data.byteOffset, width * height) : data,
      { width, height },
      options,
    );
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      'corrupt-pixels',
      `The picture is cut short or damaged: ${messageOf(error).split('\n')[0] ?? ''}`,
    );
  }
}
