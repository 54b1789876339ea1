import { logit, mean, sigmoid } from '@hilum/core';
import fc from 'fast-check';
import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';
import { fitPlatt, MIN_SLOPE } from '../../packages/inference/src/calibration/platt.ts';
import { bandAround, chooseThreshold } from '../../packages/inference/src/calibration/thresholds.ts';
import { Bootstrap, estimate, meanOfDraws } from '../../packages/inference/src/evaluation/bootstrap.ts';
import { rankAmongNeighbours, riskCoverage } from '../../packages/inference/src/evaluation/errors.ts';
import { rankingDraws, rocCurve } from '../../packages/inference/src/evaluation/ranking.ts';
import { reliabilityOf } from '../../packages/inference/src/evaluation/reliability.ts';
import { labelled } from '../../packages/inference/src/labels/truth.ts';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { sklearn } from './judge.ts';

function uniforms(seed, length) {
  const random = xoroshiro128plus(seed);
  return Array.from({ length }, () => unsafeUniformIntDistribution(1, 999_999, random) / 1e6);
}

/** Labels that come up as often as their scores say. */
function calibratedCase(seed, length, shift = -2) {
  const scores = uniforms(seed, length).map((u) => sigmoid(logit(u) + shift));
  return { scores, labels: uniforms(seed + 1000, length).map((u, index) => Number(u < scores[index])) };
}

const onePatientEach = (length) => Array.from({ length }, (_, index) => String(index));
const shareFrom = (values, cut) => mean(values.map((value) => Number(value >= cut)));

describeWith(['python'], 'against scikit-learn', () => {
  const folder = scratchFolder();
  const bootstrap = new Bootstrap(
    Array.from({ length: 600 }, (_, index) => String(index % 170)),
    1,
  );
  const weights = bootstrap.weights
    .slice(1, 4)
    .map((draw) => Array.from(bootstrap.patientOf, (patient) => draw[patient]));
  const smooth = calibratedCase(1, 600);
  const cases = [
    smooth,
    { ...smooth, scores: smooth.scores.map((score) => Math.round(score * 7) / 7) },
    { ...smooth, scores: smooth.scores.map(() => 0.25) },
    calibratedCase(2, 600, -5),
  ].map((plain) => ({ ...plain, weights }));
  const large = calibratedCase(3, 20_000);
  const distorted = { ...large, scores: large.scores.map((score) => sigmoid(1.7 * logit(score) + 0.9)) };
  let judged;
  beforeAll(() => {
    judged = sklearn([...cases, distorted], folder);
  });

  test.each([0, 1, 2, 3])(
    'AUROC, average precision and calibration agree, in bootstrap draws too (case %i)',
    (index) => {
      const { scores, labels } = cases[index];
      const close = (values) => values.map((value) => expect.closeTo(value, 10));
      const draws = rankingDraws(scores, labels, bootstrap);
      expect(draws.auroc.slice(0, 4)).toEqual(close(judged[index].auroc));
      expect(draws.averagePrecision.slice(0, 4)).toEqual(close(judged[index].averagePrecision));
      const { ece, brier } = reliabilityOf(scores, labels);
      expect([ece, brier]).toEqual(close([judged[index].ece, judged[index].brier]));
      const curve = rocCurve(scores, labels, 1000);
      const area = curve.slice(1).reduce((sum, [x, y], at) => sum + ((x - curve[at][0]) * (y + curve[at][1])) / 2, 0);
      expect(area).toBeCloseTo(judged[index].auroc[0], 10);
    },
  );

  test('Platt scaling agrees', () => {
    const { slope, intercept } = judged.at(-1).platt;
    expect(fitPlatt(labelled(distorted.scores, distorted.labels))).toEqual({
      slope: expect.closeTo(slope, 3),
      intercept: expect.closeTo(intercept, 3),
    });
  });
});

describe('the bootstrap', () => {
  const { scores, labels } = calibratedCase(4, 300);
  const aurocOf = (values, truth, patients) => estimate(rankingDraws(values, truth, new Bootstrap(patients, 1)).auroc);

  test("is not narrowed by copies of a patient's image, nor moved by the order of the rows", () => {
    const patients = onePatientEach(300);
    const again = (values) => [...values, ...values, ...values].reverse();
    const { value, low, high } = aurocOf(scores, labels, patients);
    expect(high - low).toBeGreaterThan(0.05);
    expect(aurocOf(again(scores), again(labels), again(patients))).toEqual({ value, low, high });
  });

  test('covers the true AUROC about 95 times in 100', () => {
    const population = calibratedCase(5, 100_000);
    const truth = aurocOf(population.scores, population.labels, onePatientEach(100_000)).value;
    const bootstrap = new Bootstrap(onePatientEach(300), 1);
    const covered = Array.from({ length: 300 }, (_, run) => {
      const part = (values) => values.slice(300 * run, 300 * (run + 1));
      const { low, high } = estimate(rankingDraws(part(population.scores), part(population.labels), bootstrap).auroc);
      return Number(low <= truth && truth <= high);
    });
    expect(mean(covered)).toBeGreaterThan(0.9);
    expect(mean(covered)).toBeLessThan(0.99);
  });

  test('leaves unlabelled images out, and gives no figure without both labels', () => {
    expect(aurocOf([0.9, 0.95, 0.1], [1, null, 0], onePatientEach(3)).value).toBe(1);
    expect(aurocOf([0.9, 0.1], [0, 0], onePatientEach(2))).toEqual({ value: NaN, low: NaN, high: NaN });
    expect(
      meanOfDraws([
        [NaN, NaN],
        [0.5, NaN],
        [1, 0.75],
      ]),
    ).toEqual([0.75, 0.625]);
  });
});

describe('finding errors', () => {
  const { scores, labels } = calibratedCase(6, 5000);
  const flagged = scores.map((score) => score >= 0.3);
  const wrong = labels.map((label, index) => Number(flagged[index] !== (label === 1)));
  const bootstrap = new Bootstrap(onePatientEach(5000), 1);
  const added = (signal) =>
    estimate(
      rankingDraws(rankAmongNeighbours(signal, { probabilities: scores, flagged, wrong }), wrong, bootstrap).auroc,
    );

  test('a signal that only follows the probability adds nothing, and one that knows more does', () => {
    const follower = scores.map((p) => p * (1 - p));
    expect(rankingDraws(follower, wrong, bootstrap).auroc[0]).toBeGreaterThan(0.7);
    expect(added(follower).low).toBeLessThan(0.5);
    expect(added(follower).high).toBeGreaterThan(0.5);
    expect(added(uniforms(7, 5000).map((noise, index) => noise + 0.2 * wrong[index])).low).toBeGreaterThan(0.55);
  });

  test('risk counts the errors among the least doubted', () => {
    const curve = riskCoverage([0.4, 0.1, 0.9, 0.2, 0.3], [1, 0, null, 0, 1]);
    expect(curve).toContainEqual({ coverage: 0.5, risk: 0 });
    expect(curve.slice(-6, -4)).toEqual([
      { coverage: 0.75, risk: 1 / 3 },
      { coverage: 1, risk: 0.5 },
    ]);
  });
});

describe('fitting', () => {
  const score = fc.oneof(
    fc.integer({ min: 0, max: 1000 }).map((value) => value / 1000),
    fc.constantFrom(0, 0.5, 1),
  );
  const samples = fc
    .array(fc.record({ value: score, label: fc.constantFrom(0, 1) }), { minLength: 2, maxLength: 80 })
    .filter((all) => new Set(all.map(({ label }) => label)).size === 2);
  const share = fc.integer({ min: 1, max: 99 }).map((value) => value / 100);

  test('Platt scaling rises and stays near the prevalence, however few or odd the labels', () => {
    const property = fc.property(samples, (all) => {
      const { slope, intercept } = fitPlatt(all);
      expect(slope).toBeGreaterThanOrEqual(MIN_SLOPE);
      const expected = mean(all.map(({ value }) => sigmoid(slope * logit(value) + intercept)));
      expect(Math.abs(expected - mean(all.map(({ label }) => label)))).toBeLessThan(1 / all.length);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('a threshold keeps its promise, and lies in its band, whatever the ties', () => {
    const property = fc.property(samples, share, (all, target) => {
      const values = all.map(({ value }) => 0.001 + 0.998 * value);
      const truth = all.map(({ label }) => label);
      const positives = values.filter((_, index) => truth[index] === 1);
      const sensitive = chooseThreshold(values, truth, { kind: 'sensitivity', target });
      expect(shareFrom(positives, sensitive)).toBeGreaterThanOrEqual(target);
      const sparing = chooseThreshold(values, truth, { kind: 'alert-rate', target });
      expect(shareFrom(values, sparing)).toBeLessThanOrEqual(target);
      for (const threshold of [sensitive, sparing]) {
        const { low, high } = bandAround(values, threshold, target / 2);
        expect([0, low, threshold, high, 1]).toEqual([0, low, threshold, high, 1].sort((a, b) => a - b));
      }
    });
    fc.assert(property, { seed: 2, numRuns: 300 });
  });

  test('each policy finds its threshold, and the band holds its share', () => {
    const { scores, labels } = calibratedCase(8, 10_000);
    const thresholdFor = (policy) => chooseThreshold(scores, labels, policy);
    expect(thresholdFor({ kind: 'mean' })).toBe(mean(scores));
    const rare = thresholdFor({ kind: 'alert-rate', target: 0.03 });
    expect(shareFrom(scores, rare)).toBe(0.03);
    const { low, high } = bandAround(scores, rare, 0.1);
    expect([shareFrom(scores, low), shareFrom(scores, high)]).toEqual([0.12, 0.02]);

    const f1At = (cut) =>
      (2 * mean(scores.map((value, i) => labels[i] * (value >= cut)))) / (mean(labels) + shareFrom(scores, cut));
    const best = Math.max(...Array.from({ length: 100 }, (_, step) => f1At(step / 100)));
    expect(f1At(thresholdFor({ kind: 'f-score', beta: 1 }))).toBeGreaterThan(best - 0.005);
  });
});
