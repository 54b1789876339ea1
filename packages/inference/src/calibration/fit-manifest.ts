import { averageEnsemble, calibrated, DECILES, entropy, logit, mean, sigmoid, unconditional } from '@hilum/core';
import type { FindingSpec, Manifest } from '@hilum/core';
import { quantile, range } from 'd3-array';
import { sha256 } from '../digest.ts';
import { labelled, type Truth } from '../labels/truth.ts';
import type { Reading } from '../model/reading.ts';
import { fitPlatt } from './platt.ts';
import { bandAround, chooseThreshold, type ThresholdPolicy } from './thresholds.ts';

const MAX_VERSION_LENGTH = 64;
const MARK = '+cal.';

/** What calibration keeps of a reading. The drift reference needs the MC samples of only some images. */
export type Scored = Pick<Reading, 'outputs' | 'scores'> & Partial<Pick<Reading, 'sampledScores'>>;

export interface FitOptions {
  policy: ThresholdPolicy;
  /** No threshold lies under this, whatever the policy. */
  floor: number;
  /** The share of each finding's calls that is to be uncertain. */
  band: number;
}

export function column(rows: readonly (readonly number[])[], index: number): number[] {
  return rows.map((row) => row[index]!);
}

function meanOutput(images: readonly Scored[], finding: number): number {
  const outputs = images.map((image) => mean(image.outputs.map(({ probabilities }) => probabilities[finding]!)));
  return sigmoid(logit(mean(outputs)));
}

/** The ensemble's scores as they will be under new centres. */
function rescore({ outputs, scores }: Scored, { ensemble, conditional }: Manifest, findings: FindingSpec[]): number[] {
  if (ensemble.method !== 'entropy-centred') return scores;
  return unconditional(averageEnsemble(outputs, ensemble.method, findings), { conditional, findings });
}

function predictiveEntropy(samples: number[][], before: number[], after: number[], findings: FindingSpec[]): number[] {
  const shifts = after.map((score, index) => logit(score) - logit(before[index]!));
  const moved = samples.map((sample) => sample.map((score, index) => sigmoid(logit(score) + shifts[index]!)));
  const probabilities = moved.map((sample) => calibrated(sample, findings));
  return findings.map((_, index) => entropy(mean(column(probabilities, index))));
}

function deciles(values: number[]): number[] {
  return range(1, DECILES).map((edge) => Number(quantile(values, edge / DECILES)!.toPrecision(6)));
}

/** Named for its content, so that the same fit gives the same pack and any other fit another version. */
function versionOf(parent: Manifest, findings: FindingSpec[]): string {
  const suffix = MARK + sha256(JSON.stringify([parent, findings])).slice(0, 8);
  return parent.version.split(MARK)[0]!.slice(0, MAX_VERSION_LENGTH - suffix.length) + suffix;
}

/**
 * Refits each finding that has an entry in `truths`. Every finding gets a new drift reference, which describes the
 * images and needs no labels.
 */
export function fitManifest(
  parent: Manifest,
  images: readonly Scored[],
  truths: ReadonlyMap<string, Truth>,
  { policy, floor, band }: FitOptions,
): { manifest: Manifest; probabilities: number[][] } {
  const refit = (specs: FindingSpec[], fit: (index: number, truth: Truth) => Partial<FindingSpec>): FindingSpec[] =>
    specs.map((spec, index) => {
      const truth = truths.get(spec.name);
      return truth ? { ...spec, ...fit(index, truth) } : spec;
    });

  const centred = refit(parent.findings, (index) => ({ centre: meanOutput(images, index) }));
  const scores = images.map((image) => rescore(image, parent, centred));
  const scaled = refit(centred, (index, truth) => ({ calibration: fitPlatt(labelled(column(scores, index), truth)) }));
  const probabilities = scores.map((score) => calibrated(score, scaled));
  const banded = refit(scaled, (index, truth) => {
    const values = column(probabilities, index);
    const threshold = Math.max(floor, chooseThreshold(values, truth, policy));
    return { threshold, band: bandAround(values, threshold, band) };
  });

  const entropies = images.flatMap(({ sampledScores, scores: before }, image) =>
    sampledScores ? [predictiveEntropy(sampledScores, before, scores[image]!, banded)] : [],
  );
  const findings = banded.map((spec, index) => ({
    ...spec,
    reference: { probability: deciles(column(probabilities, index)), entropy: deciles(column(entropies, index)) },
  }));
  return { manifest: { ...parent, version: versionOf(parent, findings), findings }, probabilities };
}
