import { corruptPixels, wholeSamples, type PixelFormat, type Samples } from '../samples.ts';
import { loadSharp } from '../sharp.ts';
import { MARKERS, type Frame } from './segments.ts';

/** Adobe's APP14 segment, saying that the components were not transformed. */
const UNTRANSFORMED = Buffer.from('ffee000e41646f626500640000000000', 'hex');

/** libjpeg takes three unlabelled components for YCbCr, whereas in DICOM the header decides (PS3.5 8.2.1). */
function labelled(stream: Uint8Array, { markers, components }: Frame, format: PixelFormat): Uint8Array {
  const unlabelled = !markers.has(MARKERS.jfif) && !markers.has(MARKERS.adobe);
  const subsampled = components.some(({ sampling }) => sampling !== 0x11);
  if (format.photometric !== 'RGB' || !unlabelled || subsampled) return stream;
  return Buffer.concat([stream.subarray(0, 2), UNTRANSFORMED, stream.subarray(2)]);
}

export async function decodeEightBit(stream: Uint8Array, frame: Frame, format: PixelFormat): Promise<Samples> {
  const sharp = await loadSharp();
  const grey = frame.channels === 1;
  try {
    const bytes = await sharp(labelled(stream, frame, format), { failOn: 'warning', ignoreIcc: true })
      .toColourspace(grey ? 'b-w' : 'srgb')
      .raw()
      .toBuffer();
    const data = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    return { ...wholeSamples(data, format, 8), colour: grey ? 'grey' : 'rgb', approximate: !format.signed };
  } catch (cause) {
    throw corruptPixels('its JPEG codestream cannot be decoded', { cause });
  }
}
