import type { AnalysisOutcome, AnalysisPool, Products } from '@hilum/inference';

/** One image to analyse, wherever it is. */
export interface Job {
  file: string;
  /** What its report and overlay are named after. */
  relativePath: string;
  run: (pool: AnalysisPool, products: Products) => Promise<AnalysisOutcome & { stored?: string }>;
}
