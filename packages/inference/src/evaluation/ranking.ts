import type { Truth } from '../labels/truth.ts';
import type { Bootstrap, Draws } from './bootstrap.ts';

export interface RankingDraws {
  auroc: Draws;
  averagePrecision: Draws;
}

/** The labelled images by falling score. A step is a score that a positive has. */
interface Ranking {
  positives: Int32Array;
  negatives: Int32Array;
  /** For each step: the negatives above it, the negatives at or above it, and the positives at or above it. */
  steps: Int32Array;
}

function rank(scores: ArrayLike<number>, truth: Truth, idOf: (image: number) => number): Ranking {
  const ranked = (label: 1 | 0): number[] => {
    const images: number[] = [];
    for (let image = 0; image < truth.length; image++) if (truth[image] === label) images.push(image);
    return images.sort((a, b) => scores[b]! - scores[a]!);
  };
  const [positives, negatives] = [ranked(1), ranked(0)];
  const steps: number[] = [];
  let passed = 0;
  positives.forEach((image, index) => {
    const score = scores[image]!;
    if (index + 1 < positives.length && scores[positives[index + 1]!] === score) return;
    while (passed < negatives.length && scores[negatives[passed]!]! > score) passed++;
    const above = passed;
    while (passed < negatives.length && scores[negatives[passed]!] === score) passed++;
    steps.push(above, passed, index + 1);
  });
  return {
    positives: Int32Array.from(positives.map(idOf)),
    negatives: Int32Array.from(negatives.map(idOf)),
    steps: Int32Array.from(steps),
  };
}

/** AUROC with ties counted as half, and average precision without interpolation, as scikit-learn defines both. */
function weigh({ positives, negatives, steps }: Ranking, weights: Uint8Array): [number, number] {
  let positive = 0;
  let negative = 0;
  let found = 0;
  let falseAlerts = 0;
  let outranked = 0;
  let precisions = 0;
  for (let step = 0; step < steps.length; step += 3) {
    for (const end = steps[step]!; negative < end; negative++) falseAlerts += weights[negatives[negative]!]!;
    const above = falseAlerts;
    for (const end = steps[step + 1]!; negative < end; negative++) falseAlerts += weights[negatives[negative]!]!;
    let gained = 0;
    for (const end = steps[step + 2]!; positive < end; positive++) gained += weights[positives[positive]!]!;
    if (gained === 0) continue;
    found += gained;
    outranked += (gained * (above + falseAlerts)) / 2;
    precisions += (gained * found) / (found + falseAlerts);
  }
  for (; negative < negatives.length; negative++) falseAlerts += weights[negatives[negative]!]!;
  return found > 0 && falseAlerts > 0 ? [1 - outranked / (found * falseAlerts), precisions / found] : [NaN, NaN];
}

/** The scores are sorted once, and each draw is then one pass over them. */
export function rankingDraws(scores: ArrayLike<number>, truth: Truth, bootstrap: Bootstrap): RankingDraws {
  const ranking = rank(scores, truth, (image) => bootstrap.patientOf[image]!);
  const draws = bootstrap.weights.map((weights) => weigh(ranking, weights));
  return { auroc: draws.map(([auroc]) => auroc), averagePrecision: draws.map(([, precision]) => precision) };
}

/** Corners of the ROC curve as [false positive rate, sensitivity], thinned to about `limit`. */
export function rocCurve(scores: ArrayLike<number>, truth: Truth, limit = 100): [number, number][] {
  const { positives, negatives, steps } = rank(scores, truth, (image) => image);
  if (positives.length === 0 || negatives.length === 0) return [];
  const curve: [number, number][] = [[0, 0]];
  const stride = 3 * Math.ceil(steps.length / 3 / limit);
  for (let step = (steps.length - 3) % stride; step < steps.length; step += stride) {
    curve.push([steps[step]! / negatives.length, (steps[step - 1] ?? 0) / positives.length]);
    curve.push([steps[step + 1]! / negatives.length, steps[step + 2]! / positives.length]);
  }
  return [...curve, [1, 1]];
}
