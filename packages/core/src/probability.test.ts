import fc from 'fast-check';
import { probabilityLabel, spreadLabel } from './probability.ts';

test.each([
  [0, '<0.1%'],
  [0.004, '0.4%'],
  [0.0996, '10%'],
  [0.8125, '81%'],
  [0.996, '>99%'],
])('a probability of %d reads %s', (probability, text) => {
  expect(probabilityLabel(probability)).toBe(text);
});

test('no probability reads as none or as certain', () => {
  fc.assert(
    fc.property(fc.double({ min: 0, max: 1, noNaN: true }), (p) => !/^(0(\.0)?|100)%/.test(probabilityLabel(p))),
    { seed: 1 },
  );
});

test('a spread reads in points', () => {
  expect([0.026, 0.12].map(spreadLabel)).toEqual(['±2.6', '±12']);
});
