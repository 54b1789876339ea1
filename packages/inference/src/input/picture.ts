import { messageOf, Refusal } from '@hilum/core';
import { LIMITS, type GreyImage } from '@hilum/dicom';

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
export async function decodePicture(bytes: Uint8Array, { minSide = 512 } = {}): Promise<GreyImage> {
  const { default: sharp } = await import('sharp');
  sharp.concurrency(1);
  sharp.cache(false);
  try {
    const picture = sharp(bytes, { limitInputPixels: false, ignoreIcc: true, failOn: 'warning' });
    const { width, height } = await picture.metadata();
    if (width * height > LIMITS.pixels) {
      throw new Refusal('over-limit', `The picture has ${width} × ${height} pixels; the limit is ${LIMITS.pixels}.`);
    }
    const { data, info } = await picture
      .flatten()
      .resize(minSide, minSide, { fit: 'outside', withoutEnlargement: true, fastShrinkOnLoad: false })
      .toColourspace('grey16')
      .raw({ depth: 'ushort' })
      .toBuffer({ resolveWithObject: true });
    const samples = new Uint16Array(data.buffer, data.byteOffset, info.width * info.height);
    const pixels = new Float32Array(samples.length);
    for (let i = 0; i < pixels.length; i++) pixels[i] = samples[i]! / 65535;
    const source = { width, height };
    return { width: info.width, height: info.height, pixels, frame: { x: 0, y: 0, ...source }, source };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      'corrupt-pixels',
      `The picture is cut short or damaged: ${messageOf(error).split('\n')[0] ?? ''}`,
    );
  }
}
