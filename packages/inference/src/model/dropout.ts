import { createHash } from 'node:crypto';
import type { Manifest } from '@hilum/core';

type Dropout = Manifest['dropout'];

const LEVELS = 256;

function bernoulli(random: Uint8Array, rate: number): Float32Array {
  const dropped = Math.min(LEVELS - 1, Math.round(rate * LEVELS));
  const values = new Float32Array(LEVELS).fill(LEVELS / (LEVELS - dropped), dropped);
  const masks = new Float32Array(random.length);
  for (let i = 0; i < masks.length; i++) masks[i] = values[random[i]!]!;
  return masks;
}

/** By the Box–Muller transform, with the variance of a Bernoulli mask of the same rate. */
function gaussian(random: Uint8Array, rate: number): Float32Array {
  const deviation = Math.sqrt(rate / (1 - rate));
  const uniform = Array.from({ length: LEVELS }, (_, level) => (level + 0.5) / LEVELS);
  const radii = uniform.map((u) => deviation * Math.sqrt(-2 * Math.log(u)));
  const cosines = uniform.map((u) => Math.cos(2 * Math.PI * u));
  const masks = new Float32Array(random.length / 2);
  for (let i = 0; i < masks.length; i++) masks[i] = 1 + radii[random[2 * i]!]! * cosines[random[2 * i + 1]!]!;
  return masks;
}

/**
 * A mask for each sample, over the channels of a feature map (Yang et al., eq. 4), as the seed alone decides. Both
 * kinds have mean 1: the paper prints 0 for the Gaussian, which would erase the signal.
 */
export function dropoutMasks({ kind, rate, samples }: Dropout, channels: number, seed: string): Float32Array[] {
  const outputLength = samples * channels * (kind === 'gaussian' ? 2 : 1);
  const random = createHash('shake128', { outputLength }).update(seed).digest();
  const masks = kind === 'gaussian' ? gaussian(random, rate) : bernoulli(random, rate);
  return Array.from({ length: samples }, (_, sample) => masks.subarray(sample * channels, (sample + 1) * channels));
}
