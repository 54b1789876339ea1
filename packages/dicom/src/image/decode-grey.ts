import { Refusal, type Box } from '@hilum/core';
import { decodeSamples } from '../codecs/decode-samples.ts';
import type { Samples } from '../codecs/samples.ts';
import type { DicomFile } from '../file/read-dicom.ts';
import { MULTI_FRAME, NO_PIXELS } from '../selection/select-image.ts';
import { asGrey } from './colour.ts';
import type { GreyImage } from './grey-image.ts';
import { greyScaleOf, type GreyScale } from './grey-scale.ts';
import { pixelFormatOf } from './pixel-format.ts';
import { realigned } from './realign.ts';
import { meanOfCells, reductionFactor, wholeCells, type ReduceOptions } from './reduce.ts';
import { shutterOf, type Shutter } from './shutter.ts';
import { inTrueByteOrder, trueFormat } from './true-format.ts';

/** The source pixels that the samples in `bounds` stand for. */
function inSourcePixels(bounds: Box, step: number, open: Box): Box {
  const span = (first: number, count: number, start: number, length: number): [number, number] => {
    const from = first * step < start + step ? start : first * step;
    return [from, Math.max(step, Math.min((first + count) * step, start + length) - from)];
  };
  const [x, width] = span(bounds.x, bounds.width, open.x, open.width);
  const [y, height] = span(bounds.y, bounds.height, open.y, open.height);
  return { x, y, width, height };
}

function reduced(
  { data, width, step }: Samples,
  { table, bounds }: GreyScale,
  frame: Box,
  factor: number,
): Float32Array {
  if (step === 1) return meanOfCells(data, width, table, frame, factor);
  const rest = factor / step;
  const cells = wholeCells(bounds, rest);
  const startOf = (source: number, first: number): number =>
    (source + (factor - 1) / 2 - (first + (rest - 1) / 2) * step) / factor;
  return realigned(
    meanOfCells(data, width, table, cells, rest),
    { width: cells.width / rest, height: cells.height / rest },
    { start: startOf(frame.x, cells.x), count: frame.width / factor },
    { start: startOf(frame.y, cells.y), count: frame.height / factor },
  );
}

/** A cell that is shuttered in any part goes black, or what the shutter hides would show as a rim. */
function blackOut({ pixels, width, height, frame }: GreyImage, { opening }: Shutter): void {
  if (!opening) return;
  const factor = frame.width / width;
  // Just inside the centres of the cell's outer pixels, through which a shutter's own edge runs.
  const reach = Math.max(0, factor / 2 - 0.51);
  for (let y = 0; y < height; y++) {
    const middle = frame.y + (y + 0.5) * factor;
    const [above, below] = [opening(middle - reach), opening(middle + reach)];
    for (let x = 0; x < width; x++) {
      const left = frame.x + (x + 0.5) * factor - reach;
      const right = left + 2 * reach;
      if (!(above(left) && above(right) && below(left) && below(right))) pixels[y * width + x] = 0;
    }
  }
}

/** The picture as a viewer would show it, cropped to its shutters and padding. Throws a `Refusal` if there is none. */
export async function decodeGrey(file: DicomFile, options: ReduceOptions = {}): Promise<GreyImage> {
  const { dataset, tags, transferSyntaxUid } = file;
  const pixelData = dataset.elements.get('PixelData');
  if (!pixelData?.value.length) throw new Refusal(NO_PIXELS.code, NO_PIXELS.message);
  const format = pixelFormatOf(dataset);
  if ((tags.NumberOfFrames ?? 1) > 1) throw new Refusal(MULTI_FRAME.code, MULTI_FRAME.message);

  const shutter = shutterOf(dataset, format);
  const decoded = await decodeSamples(pixelData, transferSyntaxUid, format, reductionFactor(shutter.bounds, options));
  const samples = inTrueByteOrder(asGrey(decoded, dataset, format), format);
  const greyScale = greyScaleOf(samples, dataset, trueFormat(samples, format), shutter);

  const picture = inSourcePixels(greyScale.bounds, samples.step, shutter.bounds);
  const factor = Math.max(samples.step, reductionFactor(picture, options));
  const frame = wholeCells(picture, factor);
  const image = {
    pixels: reduced(samples, greyScale, frame, factor),
    width: frame.width / factor,
    height: frame.height / factor,
    frame,
    source: { width: format.width, height: format.height },
  };
  blackOut(image, shutter);
  return image;
}
