import { messageOf, Refusal } from '@hilum/core';
import { decodeJpegFile, LIMITS, loadSharp, lumaOf, overLimit, OWN_OUTPUT, reduceSamples } from '@hilum/dicom';
import type { GreyImage, ReduceOptions } from '@hilum/dicom';

/** The EXIF Software of an overlay, by which it is known under any name. */
export const OVERLAY_SOFTWARE = 'Hilum overlay';

const PNG = Buffer.from('89504e470d0a1a0a', 'hex');
const JPEG = Buffer.from('ffd8ff', 'hex');
const DICOM_PREFIX = Buffer.from('DICM');
/** sharp's names, for 8 bits and for 16. */
const COLOURSPACES = { grey: ['b-w', 'grey16'], rgb: ['srgb', 'rgb16'] } as const;

function holdsAt(bytes: Uint8Array, offset: number, signature: Buffer): boolean {
  return signature.equals(bytes.subarray(offset, offset + signature.length));
}

/** A PNG or a JPEG. A DICOM preamble may hold anything, their signatures included. */
export function isPicture(bytes: Uint8Array): boolean {
  return (holdsAt(bytes, 0, PNG) || holdsAt(bytes, 0, JPEG)) && !holdsAt(bytes, 128, DICOM_PREFIX);
}

/** Source pixels are those stored, whatever an EXIF tag says: the gate sets a chest upright from its anatomy. */
export function decodePicture(bytes: Uint8Array, options?: ReduceOptions): Promise<GreyImage> {
  return holdsAt(bytes, 0, JPEG) ? decodeJpegFile(bytes, options) : decodePng(bytes, options);
}

/** Rows and columns that are wholly transparent are no part of the picture, whatever values they hide. */
function blackenMargin(samples: Uint8Array | Uint16Array, alpha: Uint8Array, width: number): void {
  const channels = samples.length / alpha.length;
  const shownRows = new Uint8Array(alpha.length / width);
  const shownColumns = new Uint8Array(width);
  for (let pixel = 0; pixel < alpha.length; pixel++) {
    if (alpha[pixel]) shownRows[Math.floor(pixel / width)] = shownColumns[pixel % width] = 1;
  }
  for (let pixel = 0; pixel < alpha.length; pixel++) {
    if (shownRows[Math.floor(pixel / width)] && shownColumns[pixel % width]) continue;
    samples.fill(0, pixel * channels, (pixel + 1) * channels);
  }
}

async function decodePng(bytes: Uint8Array, options?: ReduceOptions): Promise<GreyImage> {
  const sharp = await loadSharp();
  try {
    const picture = sharp(bytes, { limitInputPixels: false, ignoreIcc: true, failOn: 'warning' });
    const { width, height, channels, depth, hasAlpha, exif } = await picture.metadata();
    if (exif?.includes(OVERLAY_SOFTWARE)) throw new Refusal(OWN_OUTPUT.code, OWN_OUTPUT.message);
    if (width * height > LIMITS.pixels) throw overLimit('pixels');
    const deep = depth === 'ushort';
    const colour = channels < 3 ? 'grey' : 'rgb';
    // Flattening would blacken anatomy whose grey is the one marked as transparent.
    const raw = await picture
      .clone()
      .removeAlpha()
      .toColourspace(COLOURSPACES[colour][deep ? 1 : 0])
      .raw({ depth: deep ? 'ushort' : 'uchar' })
      .toBuffer();
    const data = deep ? new Uint16Array(raw.buffer, raw.byteOffset, raw.length / 2) : raw;
    if (hasAlpha) blackenMargin(data, await picture.extractChannel('alpha').raw().toBuffer(), width);
    return reduceSamples(lumaOf({ data, colour }, deep ? 16 : 8), { width, height }, options);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      'corrupt-pixels',
      `The picture is cut short or damaged: ${messageOf(error).split('\n')[0] ?? ''}`,
    );
  }
}
