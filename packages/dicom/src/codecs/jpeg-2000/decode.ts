import { cornerstoneCodec } from '../cornerstone.ts';
import { expectShape, samplesIn, unsupported, type PixelFormat, type Samples } from '../samples.ts';
import { DEPTH_OFFSET, readCodestream, type Codestream } from './codestream.ts';

const openJpeg = cornerstoneCodec('J2KDecoder', () => import('@cornerstonejs/codec-openjpeg/decodewasmjs'));
const openJph = cornerstoneCodec('HTJ2KDecoder', () => import('@cornerstonejs/codec-openjph/wasmjs'));

const ALL_LAYERS = 0;

/** Both builds clip signed bytes at 0. Declared unsigned, the same data decodes half the range higher. */
function declaredUnsigned({ bytes, channels }: Codestream): Uint8Array {
  const copy = new Uint8Array(bytes);
  for (let channel = 0; channel < channels; channel++) copy[DEPTH_OFFSET + 3 * channel]! &= 0x7f;
  return copy;
}

async function decodeLevel(codestream: Codestream, format: PixelFormat, level: number): Promise<Samples> {
  const { channels, precision, signed, highThroughput } = codestream;
  const step = 2 ** level;
  const [width, height] = [Math.ceil(codestream.width / step), Math.ceil(codestream.height / step)];
  const signedBytes = signed && precision <= 8;
  const decoded = await (highThroughput ? openJph : openJpeg)(
    signedBytes ? declaredUnsigned(codestream) : codestream.bytes,
    width * height * channels * Math.ceil(precision / 8),
    (decoder) => {
      decoder.decodeSubResolution(...(highThroughput ? [level] : [level, ALL_LAYERS]));
    },
  );
  const data = samplesIn(signedBytes ? decoded.map((byte) => byte - 2 ** (precision - 1)) : decoded, precision);
  const space = !codestream.colourTransform && format.photometric.startsWith('YBR_FULL') ? 'ybr' : 'rgb';
  const approximate = (level > 0 || !codestream.reversible) && signed === format.signed;
  return { data, width, height, colour: channels === 1 ? 'grey' : space, precision, approximate, step };
}

/** The low-pass filter overshoots a little. Anything more comes from bits above the stored ones, or a lost sign. */
function hasStrayBits({ data, precision }: Samples, { bitsStored, signed }: PixelFormat): boolean {
  if (precision <= bitsStored) return false;
  const unused = 32 - 8 * data.BYTES_PER_ELEMENT;
  const limit = (signed ? 0.75 : 1.5) * 2 ** bitsStored;
  for (let index = 0; index < data.length; index++) {
    if (Math.abs(signed ? (data[index]! << unused) >> unused : data[index]!) > limit) return true;
  }
  return false;
}

/** Leaves out the finest wavelet levels, up to a reduction of `maxStep`: most of the work lies in them. */
export async function decodeJpeg2000(stream: Uint8Array, format: PixelFormat, maxStep: number): Promise<Samples> {
  const codestream = readCodestream(stream);
  expectShape(codestream, format);
  if (codestream.precision > (codestream.channels === 1 ? 16 : 8)) {
    throw unsupported(`JPEG 2000 of ${codestream.channels} × ${codestream.precision} bits`);
  }
  // An average of palette indices, or of numbers that were coded with the wrong sign, means nothing.
  const averageable = codestream.signed === format.signed && format.photometric !== 'PALETTE_COLOR';
  const level = averageable ? Math.min(codestream.levels, Math.log2(maxStep)) : 0;
  const samples = await decodeLevel(codestream, format, level);
  return level > 0 && hasStrayBits(samples, format) ? decodeLevel(codestream, format, 0) : samples;
}
