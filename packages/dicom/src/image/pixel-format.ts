import { Refusal } from '@hilum/core';
import { unsupported, type PixelFormat } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { LIMITS, overLimit } from '../file/limits.ts';

export function pixelFormatOf(dataset: Dataset): PixelFormat {
  const [width, height, bitsAllocated] = (['Columns', 'Rows', 'BitsAllocated'] as const).map((keyword) => {
    const value = dataset.number(keyword) ?? 0;
    if (value < 1 || !Number.isInteger(value))
      throw new Refusal('corrupt-header', `The image has no valid ${keyword}.`);
    return value;
  }) as [number, number, number];
  if (width * height > LIMITS.pixels) throw overLimit('pixels');
  const channels = dataset.number('SamplesPerPixel') || 1;
  if (channels !== 1 && channels !== 3) throw unsupported(`images of ${channels} samples a pixel`);

  const stated = dataset.number('BitsStored') ?? 0;
  const bitsStored = stated >= 1 && stated <= bitsAllocated ? stated : bitsAllocated;
  const highBit = dataset.number('HighBit') ?? 0;
  return {
    width,
    height,
    channels,
    bitsAllocated,
    bitsStored,
    highBit: highBit >= bitsStored && highBit < bitsAllocated ? highBit : bitsStored - 1,
    signed: dataset.number('PixelRepresentation') === 1,
    planar: dataset.number('PlanarConfiguration') === 1,
    photometric: dataset.code('PhotometricInterpretation') ?? 'MONOCHROME2',
  };
}
