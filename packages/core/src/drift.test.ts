import fc from 'fast-check';
import { decilesOf, DRIFT_LIMIT, stabilityIndex } from './drift.ts';

test('the stability index approaches its textbook value', () => {
  const shares = [0.3, 0.2, 0.1, 0.1, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05];
  const textbook = 0.2 * Math.log(3) + 0.1 * Math.log(2) + 6 * 0.05 * Math.log(2);
  expect(stabilityIndex(shares.map((share) => share * 1e7))).toBeCloseTo(textbook, 5);
});

test('a hundred images from the reference itself are not taken for drift', () => {
  const deciles = fc.array(fc.noBias(fc.nat(9)), { minLength: 100, maxLength: 100 });
  const property = fc.property(deciles, (drawn) => {
    const counts = Array.from({ length: 10 }, (_, decile) => drawn.filter((each) => each === decile).length);
    expect(stabilityIndex(counts)).toBeLessThan(DRIFT_LIMIT);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('values are placed among the edges of the reference, where there is one', () => {
  const edges = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
  const manifest = { findings: [{ name: 'A', reference: { probability: edges, entropy: edges } }, { name: 'B' }] };
  const findings = ['A', 'B'].map((name) => ({ name, probability: 0.05, entropy: 1 }));
  expect(decilesOf({ findings }, manifest)).toEqual({ A: { probability: 0, entropy: 9 } });
});
