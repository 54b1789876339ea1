import type { Evaluation } from './evaluate-pack.ts';

export { evaluatePack, type Evaluation, type EvaluationOptions } from './evaluate-pack.ts';
export { headline, sectionsOf, type Section } from './report/sections.ts';

/** The plotting library loads only for a page. */
export async function reportPage(evaluation: Evaluation): Promise<string> {
  return (await import('./report/page.ts')).reportPage(evaluation);
}
