import { AnalysisPool, checkRules, loadPack } from '@hilum/inference';
import type { Settings } from '@hilum/runtime';

export async function openPool({ pack: source, threads, rules, device, minAge }: Settings): Promise<AnalysisPool> {
  const pack = await loadPack(source);
  checkRules(pack, rules, 'HILUM_RULES');
  return AnalysisPool.open({ pack, threads, rules, device, minAgeYears: minAge });
}
