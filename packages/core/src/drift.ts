import * as z from 'zod';
import type { Analysis } from './analysis.ts';
import type { Manifest } from './manifest.ts';

export const DRIFT_MEASURES = ['probability', 'entropy'] as const;
export const DECILES = 10;
/** The usual reading of the stability index: above 0.25, the population has changed. */
export const DRIFT_LIMIT = 0.25;
export const DRIFT_MIN_IMAGES = 100;

const decile = z.int().min(0).lt(DECILES);

/** By finding: the tenth of the pack's reference in which an image's values fall. */
export const decilesSchema = z.record(z.string(), z.object({ probability: decile, entropy: decile }));
export type Deciles = z.infer<typeof decilesSchema>;

export function decilesOf({ findings }: Pick<Analysis, 'findings'>, manifest: Pick<Manifest, 'findings'>): Deciles {
  return Object.fromEntries(
    findings.flatMap((finding) => {
      const reference = manifest.findings.find(({ name }) => name === finding.name)?.reference;
      if (!reference) return [];
      const place = (measure: (typeof DRIFT_MEASURES)[number]): number =>
        Math.min(DECILES - 1, reference[measure].filter((edge) => edge < finding[measure]).length);
      return [[finding.name, { probability: place('probability'), entropy: place('entropy') }]];
    }),
  );
}

/**
 * The population stability index of counts by decile, against the even spread of the reference. Chance alone gives
 * 9/n on average (n times the index is about chi-squared), which is taken off so that a quiet device raises no alarm.
 */
export function stabilityIndex(counts: readonly number[]): number {
  const total = counts.reduce((sum, count) => sum + count, 0);
  const expected = 1 / counts.length;
  const index = counts.reduce((sum, count) => {
    const share = (count + 0.5) / (total + 0.5 * counts.length);
    return sum + (share - expected) * Math.log(share / expected);
  }, 0);
  return Math.max(0, index - (counts.length - 1) / total);
}
