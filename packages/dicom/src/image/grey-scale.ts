import type { Box } from '@hilum/core';
import type { PixelFormat, Samples } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { lookupTableOf, type Transform } from './lookup-table.ts';
import { paddingOf } from './padding.ts';
import type { Shutter } from './shutter.ts';
import { storedValuesOf } from './stored-values.ts';
import { voiOf, type Survey } from './voi.ts';

const SURVEY_SIDE = 128;

export interface GreyScale {
  /** From each bit pattern of a sample to its grey, in [0, 1]. */
  table: Float32Array;
  /** The samples that hold the picture. */
  bounds: Box;
}

/** PS3.3 C.11.1. */
function modalityTransformOf(dataset: Dataset, signed: boolean): Transform {
  const [item] = dataset.items('ModalityLUTSequence');
  const table = item && lookupTableOf(item, signed);
  if (table) return table.apply;
  const slope = dataset.number('RescaleSlope') || 1;
  const intercept = dataset.number('RescaleIntercept') ?? 0;
  // Junk of this size would round every sample to one value, or to none.
  if (Math.abs(slope) > 1e12 || Math.abs(intercept / slope) > 1e12) return (value) => value;
  return (value) => slope * value + intercept;
}

/** PS3.3 C.8.11.3.1.2: INVERSE on MONOCHROME1 states the same inversion twice. */
function isInverted(dataset: Dataset, { photometric }: PixelFormat): boolean {
  const shape = dataset.code('PresentationLUTShape');
  return shape === 'INVERSE' || (shape !== 'IDENTITY' && photometric.replaceAll('_', '') === 'MONOCHROME1');
}

/** The middle of a chest spans most of its range. What lies a whole span beyond that is text, metal or a border. */
function withoutOutliers({ lowest, highest, middle }: Survey): Survey {
  const sorted = Float64Array.from(middle).sort();
  const tail = Math.floor(sorted.length / 100);
  const [low = 0, high = 0] = [sorted[tail], sorted.at(-1 - tail)];
  const span = high - low;
  if (span === 0) return { lowest, highest, middle };
  return { lowest: Math.max(lowest, low - span), highest: Math.min(highest, high + span), middle };
}

function surveyOf(samples: Samples, bounds: Box, { opening }: Shutter, valueOf: Transform): Survey {
  const { data, width, step } = samples;
  const survey: Survey = { lowest: Infinity, highest: -Infinity, middle: [] };
  const inMiddle = (index: number): boolean => index >= SURVEY_SIDE / 4 && index < (3 * SURVEY_SIDE) / 4;
  for (let row = 0; row < SURVEY_SIDE; row++) {
    const y = bounds.y + Math.floor(((row + 0.5) * bounds.height) / SURVEY_SIDE);
    const isOpen = opening?.(y * step + 0.5);
    for (let column = 0; column < SURVEY_SIDE; column++) {
      const x = bounds.x + Math.floor(((column + 0.5) * bounds.width) / SURVEY_SIDE);
      const value = valueOf(data[y * width + x]!);
      if (Number.isNaN(value) || isOpen?.(x * step + 0.5) === false) continue;
      if (value < survey.lowest) survey.lowest = value;
      if (value > survey.highest) survey.highest = value;
      if (inMiddle(row) && inMiddle(column)) survey.middle.push(value);
    }
  }
  return withoutOutliers(survey);
}

function samplesWithin({ x, y, width, height }: Box, samples: Samples): Box {
  const first = (start: number, count: number): number => Math.min(count - 1, Math.ceil(start / samples.step));
  const [left, top] = [first(x, samples.width), first(y, samples.height)];
  const [right, bottom] = [Math.ceil((x + width) / samples.step), Math.ceil((y + height) / samples.step)];
  return { x: left, y: top, width: Math.max(1, right - left), height: Math.max(1, bottom - top) };
}

/** The whole pipeline of PS3.4 N.2, folded into one table so that each pixel costs one look-up. */
export function greyScaleOf(samples: Samples, dataset: Dataset, format: PixelFormat, shutter: Shutter): GreyScale {
  const { byPattern: stored, bits } = storedValuesOf(samples, format);
  const open = samplesWithin(shutter.bounds, samples);
  const padding = paddingOf(dataset, samples, stored, format.signed, open);
  const bounds = padding.bounds;
  const modality = modalityTransformOf(dataset, format.signed);
  const valueOf: Transform = (pattern) => (padding.byPattern[pattern] ? NaN : modality(stored[pattern]!));

  const lowest = format.signed ? -(2 ** (bits - 1)) : 0;
  const ends = [modality(lowest), modality(lowest + 2 ** bits - 1)];
  const range: [number, number] = [Math.min(...ends), Math.max(...ends)];
  // Eight bits are already fit for display, and left as they are they match the same picture saved as PNG.
  const voi = voiOf(dataset, surveyOf(samples, bounds, shutter, valueOf), range[0] < 0, bits <= 8 ? range : undefined);

  const inverted = isInverted(dataset, format);
  const greys = new Float32Array(2 ** bits);
  for (let index = 0; index < greys.length; index++) {
    const grey = voi(modality(lowest + index));
    greys[index] = inverted ? 1 - grey : grey;
  }
  const table = new Float32Array(stored.length);
  for (let pattern = 0; pattern < table.length; pattern++) {
    if (!padding.byPattern[pattern]) table[pattern] = greys[stored[pattern]! - lowest]!;
  }
  return { table, bounds };
}
