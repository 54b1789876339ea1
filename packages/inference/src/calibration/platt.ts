import { logit, sigmoid, type FindingSpec } from '@hilum/core';

type Scaling = FindingSpec['calibration'];

/** A scale that fell or lay flat would reorder or erase the scores. */
export const MIN_SLOPE = 0.05;
/** Precision of a normal prior around a slope of 1, which a handful of positives cannot then throw far. */
const SLOPE_PRECISION = 1;
const MAX_STEPS = 100;

interface Sample {
  x: number;
  target: number;
}

function loss(samples: readonly Sample[], { slope, intercept }: Scaling): number {
  let sum = (SLOPE_PRECISION * (slope - 1) ** 2) / 2;
  for (const { x, target } of samples) {
    const z = slope * x + intercept;
    sum += Math.max(z, 0) + Math.log1p(Math.exp(-Math.abs(z))) - target * z;
  }
  return sum;
}

function newtonStep(samples: readonly Sample[], { slope, intercept }: Scaling, fixedSlope: boolean): Scaling {
  let [bySlope, byIntercept] = [SLOPE_PRECISION * (slope - 1), 0];
  let [xx, x1, ones] = [SLOPE_PRECISION, 0, 1e-9];
  for (const { x, target } of samples) {
    const p = sigmoid(slope * x + intercept);
    bySlope += (p - target) * x;
    byIntercept += p - target;
    xx += p * (1 - p) * x * x;
    x1 += p * (1 - p) * x;
    ones += p * (1 - p);
  }
  if (fixedSlope) return { slope: 0, intercept: byIntercept / ones };
  const determinant = xx * ones - x1 * x1;
  return {
    slope: (ones * bySlope - x1 * byIntercept) / determinant,
    intercept: (xx * byIntercept - x1 * bySlope) / determinant,
  };
}

function minimise(samples: readonly Sample[], start: Scaling, fixedSlope: boolean): Scaling {
  let fit = start;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const step = newtonStep(samples, fit, fixedSlope);
    const from = fit;
    const before = loss(samples, from);
    for (let size = 1; size > 1e-9 && fit === from; size /= 2) {
      const next = { slope: from.slope - size * step.slope, intercept: from.intercept - size * step.intercept };
      if (loss(samples, next) < before - 1e-10) fit = next;
    }
    if (fit === from) break;
  }
  return fit;
}

/** Platt scaling of the scores' logits, with his softened targets (Platt 1999, section 2.2). */
export function fitPlatt(scores: readonly { value: number; label: 1 | 0 }[]): Scaling {
  const positives = scores.filter(({ label }) => label === 1).length;
  const negatives = scores.length - positives;
  const targets = [1 / (negatives + 2), (positives + 1) / (positives + 2)] as const;
  const samples = scores.map(({ value, label }) => ({ x: logit(value), target: targets[label] }));
  const intercept = Math.log((positives + 1) / (negatives + 1));
  const fit = minimise(samples, { slope: 0, intercept }, false);
  return fit.slope >= MIN_SLOPE ? fit : minimise(samples, { slope: MIN_SLOPE, intercept }, true);
}
