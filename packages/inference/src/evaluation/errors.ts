import { standardDeviation } from '@hilum/core';
import { rank } from 'd3-array';
import type { Truth } from '../labels/truth.ts';
import { estimate, meanOfDraws, type Estimate } from './bootstrap.ts';
import type { Cohort } from './cohort.ts';
import { rankingDraws } from './ranking.ts';

/** Few enough that the probability hardly changes among them. */
const NEIGHBOURS = 10;
const COVERAGE_STEPS = 20;

export const SIGNALS = ['probability', 'variance', 'disagreement'] as const;
export type Signal = (typeof SIGNALS)[number];

export interface SignalFigures {
  /** Mean AUROC for telling wrong decisions from right ones. */
  auroc: Estimate;
  /** The same among decisions of nearly equal probability, where 0.5 means that the signal adds nothing. */
  aurocAtEqualProbability?: Estimate;
  /** The share of wrong decisions among those kept, when the most doubted are handed over first. */
  riskCoverage: { coverage: number; risk: number }[];
}

export interface ErrorFigures {
  findings: string[];
  signals: Record<Signal, SignalFigures>;
  /** Where the pack's own uncertain bands leave it. */
  band: { coverage: number; risk: number };
}

/** One finding's yes or no at its threshold, image by image. */
interface Decisions {
  finding: number;
  probabilities: number[];
  flagged: boolean[];
  wrong: Truth;
}

function decisionsOf(cohort: Cohort, finding: number): Decisions {
  const probabilities = cohort.valuesOf(finding, 'probability');
  const flagged = probabilities.map((probability) => probability >= cohort.manifest.findings[finding]!.threshold);
  const wrong = cohort.truths[finding]!.map((label, image) => {
    if (label === null) return null;
    return flagged[image] === (label === 1) ? 0 : 1;
  });
  return { finding, probabilities, flagged, wrong };
}

function doubtsOf(cohort: Cohort, { finding, probabilities, flagged }: Decisions, signal: Signal): number[] {
  if (signal === 'variance') return cohort.valuesOf(finding, 'std');
  if (signal === 'probability') return probabilities.map((p, image) => (flagged[image] ? 1 - p : p));
  return cohort.observations.map(({ outputs }) =>
    standardDeviation(outputs.map((output) => output.probabilities[finding]!)),
  );
}

/** Each value's rank, from 0 to 1, among the decisions of the same kind that are nearest in probability. */
export function rankAmongNeighbours(values: readonly number[], decisions: Omit<Decisions, 'finding'>): Float64Array {
  const { probabilities, flagged, wrong } = decisions;
  const ranks = new Float64Array(values.length);
  for (const side of [true, false]) {
    const images = [...values.keys()].filter((image) => wrong[image] !== null && flagged[image] === side);
    images.sort((a, b) => probabilities[a]! - probabilities[b]!);
    for (let start = 0; start < images.length; start += NEIGHBOURS) {
      const group = images.slice(start, start + NEIGHBOURS);
      const own = group.map((image) => values[image]!);
      const [below, above] = [rank(own), rank(own.map((value) => -value))];
      group.forEach((image, index) => (ranks[image] = 0.5 + (below[index]! - above[index]!) / (2 * group.length)));
    }
  }
  return ranks;
}

export function riskCoverage(doubts: readonly number[], wrong: Truth): SignalFigures['riskCoverage'] {
  const kept = [...wrong.keys()].filter((index) => wrong[index] !== null).sort((a, b) => doubts[a]! - doubts[b]!);
  const curve = [];
  let [count, errors] = [0, 0];
  for (let step = 1; step <= COVERAGE_STEPS; step++) {
    for (; count < (step * kept.length) / COVERAGE_STEPS; count++) errors += wrong[kept[count]!]!;
    curve.push({ coverage: count / kept.length, risk: errors / count });
  }
  return curve;
}

export function signalFigures(cohort: Cohort, signal: Signal): SignalFigures {
  const all = cohort.focus.map((finding) => decisionsOf(cohort, finding));
  const doubts = all.map((decisions) => doubtsOf(cohort, decisions, signal));
  const meanAuroc = (values: ArrayLike<number>[]): Estimate =>
    estimate(meanOfDraws(all.map(({ wrong }, index) => rankingDraws(values[index]!, wrong, cohort.bootstrap).auroc)));
  return {
    auroc: meanAuroc(doubts),
    aurocAtEqualProbability:
      signal === 'probability'
        ? undefined
        : meanAuroc(all.map((decisions, index) => rankAmongNeighbours(doubts[index]!, decisions))),
    riskCoverage: riskCoverage(
      doubts.flat(),
      all.flatMap(({ wrong }) => wrong),
    ),
  };
}

/** Whether the pack's doubts point at its mistakes. */
export function errorFigures(cohort: Cohort): ErrorFigures {
  let [decided, sure, errors] = [0, 0, 0];
  for (const finding of cohort.focus) {
    const calls = cohort.valuesOf(finding, 'call');
    decisionsOf(cohort, finding).wrong.forEach((wrong, image) => {
      if (wrong === null) return;
      decided++;
      if (calls[image] === 'uncertain') return;
      sure++;
      errors += wrong;
    });
  }
  return {
    findings: cohort.focus.map((finding) => cohort.nameOf(finding)),
    signals: {
      probability: signalFigures(cohort, 'probability'),
      variance: signalFigures(cohort, 'variance'),
      disagreement: signalFigures(cohort, 'disagreement'),
    },
    band: { coverage: sure / decided, risk: errors / sure },
  };
}
