import type { Dataset } from '../file/dataset.ts';
import { lookupTableOf, type Transform } from './lookup-table.ts';

/** The middle of a chest is all anatomy, so a transform that saturates more of it than this hides findings. */
const MAX_SATURATED_SHARE = 0.2;
/** The least part of the way from black to white that a transform must spread the picture over. */
const MIN_SPREAD = 0.2;
const NEAR_END = 0.002;
const MAX_WINDOWS = 16;

/** Modality values from a grid over the picture, without padding and shuttered areas. */
export interface Survey {
  lowest: number;
  highest: number;
  /** Those from the middle half of its width and height. */
  middle: number[];
}

function ramp(black: number, white: number): Transform {
  return (value) => (value <= black ? 0 : value >= white ? 1 : (value - black) / (white - black));
}

/** PS3.3 C.11.2.1.2 and C.11.2.1.3. */
function windowOf(centre: number, width: number, shape: string | undefined): Transform {
  if (shape === 'SIGMOID') return (value) => 1 / (1 + Math.exp((-4 * (value - centre)) / width));
  return ramp(centre - width / 2, centre + width / 2 - (shape === 'LINEAR_EXACT' ? 0 : 1));
}

function* statedTransforms(dataset: Dataset, signedInput: boolean): Generator<Transform> {
  for (const item of dataset.items('VOILUTSequence')) {
    const table = lookupTableOf(item, signedInput);
    if (table) yield (value) => table.apply(value) / table.top;
  }
  const widths = dataset.numbers('WindowWidth');
  for (const [index, centre] of dataset.numbers('WindowCenter').slice(0, MAX_WINDOWS).entries()) {
    const width = widths[index] ?? NaN;
    if (width > 0 && Number.isFinite(centre + width)) yield windowOf(centre, width, dataset.code('VOILUTFunction'));
  }
}

/** Its spread, or 0 if it saturates. A table may level off short of its depth, so its ends are taken from the picture. */
function spreadOf(transform: Transform, { lowest, highest, middle }: Survey): number {
  const [first, last] = [transform(lowest), transform(highest)];
  const spread = Math.abs(last - first);
  let saturated = 0;
  for (const value of middle) {
    const grey = transform(value);
    const atEnd = Math.min(Math.abs(grey - first), Math.abs(grey - last)) <= NEAR_END * spread;
    if (atEnd && value > lowest && value < highest) saturated++;
  }
  return saturated > MAX_SATURATED_SHARE * middle.length ? 0 : spread;
}

/**
 * From modality values to [0, 1]: the first table, else the first window, that shows the picture. Failing both, `range`
 * if it is given and shows the picture, else the picture's own range.
 */
export function voiOf(dataset: Dataset, survey: Survey, signedInput: boolean, range?: [number, number]): Transform {
  for (const transform of statedTransforms(dataset, signedInput)) {
    if (spreadOf(transform, survey) >= MIN_SPREAD) return transform;
  }
  const whole = range && ramp(...range);
  return whole && spreadOf(whole, survey) >= MIN_SPREAD ? whole : ramp(survey.lowest, survey.highest);
}
