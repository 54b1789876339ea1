import { mean, standardDeviation } from '@hilum/core';
import { dropoutMasks } from './dropout.ts';
import { Head } from './head.ts';

describe.each([
  ['bernoulli', 0.5, 1],
  ['bernoulli', 0.25, 0.577],
  ['gaussian', 0.5, 1],
  ['gaussian', 0.2, 0.5],
])('%s masks at a rate of %p', (kind, rate, deviation) => {
  const masks = (seed) => dropoutMasks({ kind, rate, samples: 50 }, 1000, seed).flatMap((mask) => [...mask]);

  test(`have mean 1 and deviation ${deviation}`, () => {
    expect(Math.abs(mean(masks('a')) - 1)).toBeLessThan(0.015);
    expect(Math.abs(standardDeviation(masks('a')) - deviation)).toBeLessThan(0.015);
  });

  test('depend on the seed alone', () => {
    expect(masks('a').join()).toBe(masks('a').join());
    expect(masks('a').join()).not.toBe(masks('b').join());
  });
});

test("a class activation map's mean, with the bias, is the logit", () => {
  const head = new Head(Float32Array.of(1, 2, -1, 3, 0.5, -4), 2);
  const features = { data: Float32Array.of(1, 2, 3, 6, 0, 0, 4, 0), shape: [2, 2, 2] };
  expect([...head.activation(features, 1)]).toEqual([-1, -2, 9, -6]);
  expect(head.logits(Float32Array.of(3, 1))).toEqual([5.5, -4]);
});
