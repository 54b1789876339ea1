import { mean, type Band } from '@hilum/core';
import { labelled, type Truth } from '../labels/truth.ts';

export type ThresholdPolicy =
  | { kind: 'f-score'; beta: number }
  | { kind: 'mean' }
  | { kind: 'sensitivity'; target: number }
  | { kind: 'alert-rate'; target: number };

/** At most this share of the images over the threshold is called uncertain, so a rare finding can still be present. */
const MOST_DOUBTED_ALERTS = 1 / 3;
/** Keeps 0.07 × 100 from counting as more than 7. */
const SLACK = 1e-9;

function descending(values: readonly number[]): number[] {
  return values.toSorted((a, b) => b - a);
}

/** A cut that `count` of the ranked values reach, midway to the next one; ties with the last of them reach it too. */
function cutAfter(ranked: readonly number[], count: number): number {
  return ((ranked[count - 1] ?? 1) + (ranked.slice(count).find((value) => value !== ranked[count - 1]) ?? 0)) / 2;
}

/**
 * The number of alerts with the best expected F-score, where each image counts as positive by its calibrated
 * probability (Lipton et al. 2014). With few positives this is far steadier than the best score on the labels.
 */
function alertsAtBestFScore(ranked: readonly number[], beta: number): number {
  const positives = mean(ranked) * ranked.length;
  let [found, best, bestCount] = [0, 0, 1];
  ranked.forEach((probability, index) => {
    found += probability;
    const score = found / (beta ** 2 * positives + index + 1);
    if (score > best) [best, bestCount] = [score, index + 1];
  });
  return bestCount;
}

export function chooseThreshold(probabilities: readonly number[], truth: Truth, policy: ThresholdPolicy): number {
  const ranked = descending(probabilities);
  switch (policy.kind) {
    case 'mean':
      return mean(probabilities);
    case 'f-score':
      return cutAfter(ranked, alertsAtBestFScore(ranked, policy.beta));
    case 'alert-rate': {
      const firstSpared = ranked[Math.floor(policy.target * ranked.length + SLACK)] ?? 0;
      return cutAfter(ranked, ranked.filter((value) => value > firstSpared).length);
    }
    case 'sensitivity': {
      const positives = descending(labelled(probabilities, truth).flatMap(({ value, label }) => (label ? value : [])));
      const lastFound = positives[Math.max(0, Math.ceil(policy.target * positives.length - SLACK) - 1)]!;
      return cutAfter(ranked, ranked.indexOf(lastFound) + 1);
    }
  }
}

/** The band around a threshold that holds `share` of the images, half on each side where there is room. */
export function bandAround(probabilities: readonly number[], threshold: number, share: number): Band {
  const ranked = descending(probabilities);
  const alerts = ranked.filter((value) => value >= threshold).length;
  const doubted = Math.round(share * ranked.length);
  const above = Math.floor(Math.min(doubted / 2, alerts * MOST_DOUBTED_ALERTS));
  const below = Math.min(doubted - above, ranked.length - alerts);
  return {
    low: below > 0 ? Math.min(threshold, cutAfter(ranked, alerts + below)) : threshold,
    high: above > 0 ? Math.max(threshold, cutAfter(ranked, alerts - above)) : threshold,
  };
}
