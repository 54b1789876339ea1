import { corruptPixels, cutPixels, samplesIn, wholeSamples, type PixelFormat, type Samples } from '../samples.ts';
import { WasmCodec } from '../wasm-codec.ts';
import { hasSeam } from './seam.ts';
import { MARKERS, type Frame } from './segments.ts';

/** Adobe's APP14 segment, saying that the components were not transformed. */
const UNTRANSFORMED = Buffer.from('ffee000e41646f626500640000000000', 'hex');

/** libjpeg's warnings of damage, after which it would carry on. Some encoders pad a scan with a byte or two. */
const DAMAGE = /Corrupt JPEG data: (?![12] extraneous)|Premature end|Inconsistent progression/;

const libjpeg = new WasmCodec(async () => {
  const { Context, log, NativeCodecs } = (await import('dcmjs-codecs')).default;
  // The warnings reach only the package's own logger. Throwing from there ends the decode at once.
  log.methodFactory = () => (line: unknown) => {
    if (DAMAGE.test(String(line))) throw new Error(String(line));
  };
  log.rebuild();
  await NativeCodecs.initializeAsync({ logCodecsInfo: true });
  return { Context, NativeCodecs };
});

/** libjpeg takes three unlabelled components for YCbCr, whereas in DICOM the header decides (PS3.5 8.2.1). */
function labelled(stream: Uint8Array, { markers, components }: Frame, format: PixelFormat): Uint8Array {
  const unlabelled = !markers.has(MARKERS.jfif) && !markers.has(MARKERS.adobe);
  const subsampled = components.some(({ sampling }) => sampling !== 0x11);
  if (format.photometric !== 'RGB' || !unlabelled || subsampled) return stream;
  return Buffer.concat([stream.subarray(0, 2), UNTRANSFORMED, stream.subarray(2)]);
}

/** Baseline, extended and progressive JPEG, of 8 or 12 bits. */
export async function decodeLossy(stream: Uint8Array, frame: Frame, format: PixelFormat): Promise<Samples> {
  const { width, height, channels, precision } = frame;
  // Every block of 8 × 8 takes a bit at least.
  if (8 * stream.length < (width * height) / 64) throw cutPixels();
  const depth = Math.ceil(precision / 8);
  const bytes = await libjpeg.decode(width * height * channels * depth, ({ Context, NativeCodecs }) => {
    const context = new Context({
      width,
      height,
      samplesPerPixel: channels,
      bitsAllocated: 8 * depth,
      bitsStored: precision,
      pixelRepresentation: 0,
      photometricInterpretation: channels === 1 ? 'MONOCHROME2' : 'RGB',
      encodedBuffer: labelled(stream, frame, format),
    });
    return NativeCodecs.decodeJpeg(context, { convertColorspaceToRgb: true }).getDecodedBuffer()!;
  });
  const data = samplesIn(bytes, precision);
  if (hasSeam(data, frame)) throw corruptPixels('its brightness jumps part of the way down');
  const colour = channels === 1 ? 'grey' : 'rgb';
  return { ...wholeSamples(data, format, precision), colour, approximate: !format.signed };
}
