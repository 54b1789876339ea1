import type { Analysis, ClassifierOutput, Finding, Size } from '@hilum/core';

/** All that a pack makes of one image: what evaluation and calibration need, and what an analysis is built from. */
export interface Reading {
  image: Size;
  /** Each classifier's output as it gave it; in a conditional pack, on condition of the parent. */
  outputs: ClassifierOutput[];
  /** The ensemble's output for each finding, multiplied by its ancestors in a conditional pack, before calibration. */
  scores: number[];
  /** For each MC dropout sample, `scores` as that sample would have them. */
  sampledScores: number[][];
  /** In the manifest's order. */
  findings: Finding[];
  unfamiliar: boolean;
  correction?: Analysis['correction'];
}
