import { Refusal } from '@hilum/core';
import { sampleArray, unsupported, type PixelFormat, type SampleArray, type Samples } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { lookupTableOf } from './lookup-table.ts';

/** A pixel is coloured when its channels differ by this much of the range, which a tinted film scan stays under. */
const MIN_CHROMA = 0.12;
/** Coloured annotations may cover this much of a radiograph. */
const MAX_COLOURED_SHARE = 0.1;
/** A prime, so that the probes do not line up in columns. */
const PROBE_STRIDE = 61;

type Pixels = Pick<Samples, 'data' | 'colour'>;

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

function colouredShare({ data, colour }: Pixels, range: number): number {
  let coloured = 0;
  let probes = 0;
  for (let index = 0; index < data.length; index += 3 * PROBE_STRIDE, probes++) {
    const [a, b, c] = [data[index]!, data[index + 1]!, data[index + 2]!];
    const chroma =
      colour === 'ybr' ? 2 * Math.hypot(b - range / 2, c - range / 2) : Math.max(a, b, c) - Math.min(a, b, c);
    if (chroma > MIN_CHROMA * range) coloured++;
  }
  return coloured / probes;
}

export function asGrey(decoded: Samples, dataset: Dataset, format: PixelFormat): Samples {
  const indexed = decoded.colour === 'grey' && format.photometric === 'PALETTE_COLOR';
  const samples = indexed ? throughPalette(decoded, dataset, format) : decoded;
  if (samples.colour === 'grey') return samples;
  return { ...samples, data: lumaOf(samples, Math.min(samples.precision, format.bitsStored)), colour: 'grey' };
}

/** Grey that was stored as colour, by ITU-R BT.601. A picture that really is in colour is refused. */
export function lumaOf(samples: Pixels, bits: number): SampleArray {
  const { data, colour } = samples;
  if (colour === 'grey') return data;
  if (colouredShare(samples, 2 ** bits) > MAX_COLOURED_SHARE) {
    throw new Refusal('colour-image', 'The image is in colour, so it is not a radiograph.');
  }
  const luma = sampleArray(data.length / 3, 8 * data.BYTES_PER_ELEMENT);
  const [red, green, blue] = colour === 'ybr' ? [256, 0, 0] : [77, 150, 29];
  for (let to = 0, from = 0; to < luma.length; to++, from += 3) {
    luma[to] = (red * data[from]! + green * data[from + 1]! + blue * data[from + 2]! + 128) >> 8;
  }
  return luma;
}
