import { CALLS, type Call } from '@hilum/core';
import { labelled, type Truth } from '../labels/truth.ts';

export interface Confusion {
  positives: number;
  negatives: number;
  /** How the images labelled positive were called. */
  positive: Record<Call, number>;
  negative: Record<Call, number>;
  /** Shares of all calls. */
  presentShare: number;
  uncertainShare: number;
  /** Positives called present, and positives called present or uncertain. */
  sensitivity: number;
  sensitivityWithUncertain: number;
  /** Negatives called absent. */
  specificity: number;
  /** Positives among the calls of present. */
  precision: number;
}

function total(counts: Record<Call, number>): number {
  return CALLS.reduce((sum, call) => sum + counts[call], 0);
}

/** A rate with nothing to divide by is NaN. */
export function confusionOf(calls: readonly Call[], truth: Truth): Confusion {
  const positive = { present: 0, uncertain: 0, absent: 0 };
  const negative = { ...positive };
  for (const { value, label } of labelled(calls, truth)) (label ? positive : negative)[value]++;
  const [positives, negatives] = [total(positive), total(negative)];
  const images = positives + negatives;
  return {
    positives,
    negatives,
    positive,
    negative,
    presentShare: (positive.present + negative.present) / images,
    uncertainShare: (positive.uncertain + negative.uncertain) / images,
    sensitivity: positive.present / positives,
    sensitivityWithUncertain: (positive.present + positive.uncertain) / positives,
    specificity: negative.absent / negatives,
    precision: positive.present / (positive.present + negative.present),
  };
}
