import { Refusal } from '@hilum/core';
import { sampleArray, unsupported, type PixelFormat, type SampleArray, type Samples } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { isInColour } from './colouring.ts';
import { lookupTableOf } from './lookup-table.ts';

function throughPalette(samples: Samples, dataset: Dataset, { bitsStored }: PixelFormat): Samples {
  const data = new Uint8Array(3 * samples.data.length);
  (['Red', 'Green', 'Blue'] as const).forEach((name, channel) => {
    const palette = lookupTableOf(dataset, false, [
      'RedPaletteColorLookupTableDescriptor',
      `${name}PaletteColorLookupTableData`,
    ]);
    if (!palette) throw unsupported('a segmented or incomplete palette');
    const table = Uint8Array.from({ length: 2 ** 16 }, (_, index) =>
      Math.round((255 * palette.apply(index % 2 ** bitsStored)) / palette.top),
    );
    for (let index = 0; index < samples.data.length; index++) data[3 * index + channel] = table[samples.data[index]!]!;
  });
  return { ...samples, data, colour: 'rgb', precision: 8 };
}

export function asGrey(decoded: Samples, dataset: Dataset, format: PixelFormat): Samples {
  const indexed = decoded.colour === 'grey' && format.photometric === 'PALETTE_COLOR';
  const samples = indexed ? throughPalette(decoded, dataset, format) : decoded;
  if (samples.colour === 'grey') return samples;
  return { ...samples, data: lumaOf(samples, Math.min(samples.precision, format.bitsStored)), colour: 'grey' };
}

/** Grey that was stored as colour, by ITU-R BT.601. A picture that really is in colour is refused. */
export function lumaOf(samples: Pick<Samples, 'data' | 'colour'>, bits: number): SampleArray {
  const { data, colour } = samples;
  if (colour === 'grey') return data;
  if (isInColour(samples, bits)) {
    throw new Refusal('colour-image', 'The image is in colour. If it is a radiograph, use its grey original.');
  }
  const luma = sampleArray(data.length / 3, 8 * data.BYTES_PER_ELEMENT);
  const [red, green, blue] = colour === 'ybr' ? [256, 0, 0] : [77, 150, 29];
  for (let to = 0, from = 0; to < luma.length; to++, from += 3) {
    luma[to] = (red * data[from]! + green * data[from + 1]! + blue * data[from + 2]! + 128) >> 8;
  }
  return luma;
}
