import fc from 'fast-check';
import { averageEnsemble, calibrated, entropyWeighted, unconditional } from './ensemble.ts';
import { entropy, logit, sigmoid, standardDeviation } from './probability.ts';

const probability = fc.double({ min: 0, max: 1, noNaN: true });

describe('entropy', () => {
  test.each([
    [0, 0],
    [1, 0],
    [0.5, 1],
    [0.25, 0.811278], // 0.25 × 2 + 0.75 × 0.415037
    [0.9, 0.468996], // 0.9 × 0.152003 + 0.1 × 3.321928
  ])('of %p is %p bits', (p, bits) => expect(entropy(p)).toBeCloseTo(bits, 6));
});

test('the deviation is that of the samples themselves', () => {
  expect(standardDeviation([2, 4, 4, 4, 5, 5, 7, 9])).toBe(2);
});

describe('the entropy-weighted average', () => {
  test('weighs each output by 1 − H, and divides by the weights', () => {
    // (0.531004 × 0.9 + 0.188722 × 0.25 + 0 × 0.5) / 0.719726
    expect(entropyWeighted([0.9, 0.25, 0.5])).toBeCloseTo(0.729561, 5);
  });

  test('is the plain mean where every weight is 0', () => {
    expect(entropyWeighted([0.5, 0.5])).toBe(0.5);
    expect(entropyWeighted([0.1, 0.1], 0.1)).toBe(0.1);
  });

  test('centred on 0.1, counts odds of 1 and 1/27 as it would count 0.9 and 0.25', () => {
    // (0.531004 × 0.5 + 0.188722 / 28) / 0.719726
    expect(entropyWeighted([0.5, 1 / 28], 0.1)).toBeCloseTo(0.378258, 5);
  });

  test('lies between the least and the greatest output', () => {
    const centres = fc.double({ min: 0.001, max: 0.999, noNaN: true });
    fc.assert(
      fc.property(fc.array(probability, { minLength: 1 }), centres, (outputs, centre) => {
        const average = entropyWeighted(outputs, centre);
        expect(average).toBeGreaterThanOrEqual(Math.min(...outputs) - 1e-9);
        expect(average).toBeLessThanOrEqual(Math.max(...outputs) + 1e-9);
      }),
      { seed: 1 },
    );
  });
});

describe('the ensemble', () => {
  const outputs = [
    { member: 'a', family: 'head', probabilities: [0.9] },
    { member: 'b', family: 'head', probabilities: [0.5] },
    { member: 'a', family: 'forest', probabilities: [0.25] },
    { member: 'a', family: 'xgboost', probabilities: [0.5] },
  ];

  test('gives each family one vote, however many members it has', () => {
    expect(averageEnsemble(outputs, 'simple', [{ centre: 0.1 }])[0]).toBeCloseTo((0.7 + 0.25 + 0.5) / 3, 9);
  });

  test('weighs by entropy within the families and then across them', () => {
    // The heads give 0.9, as 0.5 has no weight.
    expect(averageEnsemble(outputs, 'entropy', [{ centre: 0.1 }])[0]).toBeCloseTo(0.729561, 5);
  });
});

describe('a hierarchy', () => {
  const findings = [
    { name: 'Opacity' },
    { name: 'Consolidation', parent: 'Opacity' },
    { name: 'Pneumonia', parent: 'Consolidation' },
  ];

  test('multiplies conditional outputs by every ancestor', () => {
    expect(unconditional([0.5, 0.5, 0.25], { conditional: true, findings })).toEqual([0.5, 0.25, 0.0625]);
  });

  test('never leaves a child likelier than its parent', () => {
    const calibration = fc.record({
      slope: fc.double({ min: 0.1, max: 5, noNaN: true }),
      intercept: fc.double({ min: -5, max: 5, noNaN: true }),
    });
    const three = (arbitrary) => fc.tuple(arbitrary, arbitrary, arbitrary);
    fc.assert(
      fc.property(three(probability), three(calibration), (scores, calibrations) => {
        const [a, b, c] = calibrated(
          scores,
          findings.map((finding, i) => ({ ...finding, calibration: calibrations[i] })),
        );
        expect(b).toBeLessThanOrEqual(a);
        expect(c).toBeLessThanOrEqual(b);
      }),
      { seed: 2 },
    );
  });
});

test('calibration scales the log odds', () => {
  // Odds of 1/3, squared, times 9.
  const [result] = calibrated([0.25], [{ name: 'Mass', calibration: { slope: 2, intercept: Math.log(9) } }]);
  expect(result).toBeCloseTo(0.5, 9);
  expect(sigmoid(logit(0))).toBeGreaterThan(0);
});
