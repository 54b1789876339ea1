import { Refusal } from '@hilum/core';
import type { DataElement } from '../file/element-reader.ts';
import { corruptPixels, cutPixels, interleaved, sampleArray, samplesIn, unsupported, wholeSamples } from './samples.ts';
import type { PixelFormat, SampleArray, Samples } from './samples.ts';
import { hasZeroedRows } from './zeroed-rows.ts';

/** PS3.3 C.7.6.3.1.2: two pixels are stored as Y, Y, Cb, Cr. */
function withFullChroma(pairs: SampleArray): SampleArray {
  const data = sampleArray(1.5 * pairs.length, 8 * pairs.BYTES_PER_ELEMENT);
  for (let pixel = 0; 2 * pixel < pairs.length; pixel++) {
    const pair = 4 * (pixel >> 1);
    data[3 * pixel] = pairs[pair + (pixel & 1)]!;
    data[3 * pixel + 1] = pairs[pair + 2]!;
    data[3 * pixel + 2] = pairs[pair + 3]!;
  }
  return data;
}

export function decodeNative({ value, vr, littleEndian }: DataElement, format: PixelFormat): Samples {
  const { width, height, channels, bitsAllocated } = format;
  if (bitsAllocated !== 8 && bitsAllocated !== 16) throw unsupported(`pixels of ${bitsAllocated} bits`);
  const plane = (width * height * bitsAllocated) / 8;
  // Decompressing tools often leave YBR_FULL_422 on data that they have expanded.
  const halved = channels === 3 && format.photometric.endsWith('422') && value.length < 3 * plane;
  const length = plane * (halved ? 2 : channels);
  if (value.length < length) throw cutPixels();
  // Padding is harmless, but a surplus of picture means a wrong size, which would shear the image or show only a part.
  const surplus = value.subarray(length);
  if (surplus.length >= Math.min(width, height) && surplus.some((byte) => byte !== 0)) {
    throw new Refusal('corrupt-header', 'The pixel data is longer than the rows, columns and depth in the header.');
  }

  const swapped = !littleEndian && (bitsAllocated === 16 || vr === 'OW');
  const bytes = swapped ? Buffer.copyBytesFrom(value, 0, value.length & ~1).swap16() : value;
  if (bytes.length < length) throw cutPixels();
  let data = samplesIn(new Uint8Array(bytes.buffer, bytes.byteOffset, length), bitsAllocated);
  if (halved) data = withFullChroma(data);
  else if (channels === 3 && format.planar) data = interleaved(data);
  const samples = wholeSamples(data, format, bitsAllocated);
  if (hasZeroedRows(samples)) throw corruptPixels('a part of the picture is blanked');
  return samples;
}
