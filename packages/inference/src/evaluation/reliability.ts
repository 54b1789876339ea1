import { mean } from '@hilum/core';
import { labelled, type Truth } from '../labels/truth.ts';

const BINS = 10;

export interface Reliability {
  /** Expected calibration error: the mean gap between probability and frequency, over ten bins of equal width. */
  ece: number;
  brier: number;
  bins: { probability: number; frequency: number; images: number }[];
}

export function reliabilityOf(probabilities: readonly number[], truth: Truth): Reliability {
  const all = labelled(probabilities, truth);
  const binOf = (probability: number): number => Math.max(0, Math.ceil(probability * BINS) - 1);
  const bins = Array.from({ length: BINS }, (_, bin) => all.filter(({ value }) => binOf(value) === bin))
    .filter((members) => members.length > 0)
    .map((members) => ({
      probability: mean(members.map(({ value }) => value)),
      frequency: mean(members.map(({ label }) => label)),
      images: members.length,
    }));
  const gaps = bins.reduce((sum, bin) => sum + bin.images * Math.abs(bin.probability - bin.frequency), 0);
  return { ece: gaps / all.length, brier: mean(all.map(({ value, label }) => (value - label) ** 2)), bins };
}
