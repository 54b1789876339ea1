import { cornerstoneCodec } from '../cornerstone.ts';
import { interleaved, samplesIn, wholeSamples, type PixelFormat, type Samples } from '../samples.ts';
import type { Frame } from './segments.ts';

const charLs = cornerstoneCodec('JpegLSDecoder', () => import('@cornerstonejs/codec-charls/decodewasmjs'));

export async function decodeJpegLs(stream: Uint8Array, frame: Frame, format: PixelFormat): Promise<Samples> {
  const { width, height, channels, precision, scan } = frame;
  const bytes = await charLs(stream, width * height * channels * Math.ceil(precision / 8), (decoder) => {
    decoder.decode();
  });
  // T.87 C.2.3: a scan header ends with NEAR, ILV and the point transform.
  const [near, interleave] = scan.subarray(-3);
  const data = samplesIn(bytes, precision);
  const samples = wholeSamples(channels === 3 && interleave === 0 ? interleaved(data) : data, format, precision);
  return { ...samples, approximate: near !== 0 && !format.signed };
}
