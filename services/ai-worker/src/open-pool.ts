import { findingKey, UsageError } from '@hilum/core';
import { AnalysisPool, loadPack } from '@hilum/inference';
import type { Settings } from '@hilum/runtime';

/** A rule for a misspelt finding would never fire, and nobody would know. */
export async function openPool({ pack: source, threads, rules, device, minAge }: Settings): Promise<AnalysisPool> {
  const pack = await loadPack(source);
  const names = pack.manifest.findings.map(({ name }) => name);
  const stray = rules?.findIndex(({ finding }) => !names.map(findingKey).includes(findingKey(finding))) ?? -1;
  if (stray >= 0) {
    throw new UsageError(
      `Rule ${stray + 1} of HILUM_RULES names no finding of the pack, which has ${names.join(', ')}.`,
    );
  }
  return AnalysisPool.open({ pack, threads, rules, device, minAgeYears: minAge });
}
