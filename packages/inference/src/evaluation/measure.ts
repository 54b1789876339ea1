import { mean, type Band } from '@hilum/core';
import { sum } from 'd3-array';
import { estimate, type Estimate } from './bootstrap.ts';
import { confusionOf, type Confusion } from './calls.ts';
import type { BySet, Cohort } from './cohort.ts';
import { compare, discrimination, type Contender, type Discrimination } from './comparison.ts';
import { errorFigures, type ErrorFigures } from './errors.ts';
import { rankingDraws, rocCurve } from './ranking.ts';
import { readingListOf, type ReadingList } from './reading-list.ts';
import { reliabilityOf, type Reliability } from './reliability.ts';
import { subgroupsOf, type Subgroups } from './subgroups.ts';

/** Several boxes of one finding in one image count as one, which any of them satisfies. */
export interface PeakInBox {
  boxes: number;
  hits: number;
  share: Estimate;
}

export interface FindingFigures extends Discrimination, Reliability, Confusion {
  name: string;
  threshold: number;
  band: Band;
  roc: [number, number][];
  peakInBox?: PeakInBox;
}

export interface MeanFigures extends Discrimination {
  findings: string[];
  ece: number;
  uncertainShare: number;
}

export interface Measures {
  findings: FindingFigures[];
  means: BySet<MeanFigures>;
  readingList: ReadingList;
  comparison: Contender[];
  errors: ErrorFigures;
  peakInBox?: PeakInBox;
  subgroups: Subgroups[];
}

function peakInBox({ observations, bootstrap }: Cohort, findings: readonly number[]): PeakInBox | undefined {
  const count = (counts: (inBox?: boolean) => boolean): number[] =>
    observations.map((image) => findings.filter((finding) => counts(image.findings[finding]!.peakInBox)).length);
  const boxes = count((inBox) => inBox !== undefined);
  if (sum(boxes) === 0) return undefined;
  const hits = count((inBox) => inBox === true);
  return { boxes: sum(boxes), hits: sum(hits), share: estimate(bootstrap.ratio(hits, boxes)) };
}

export function measure(cohort: Cohort): Measures {
  const { manifest, truths, bootstrap } = cohort;
  const draws = truths.map((truth, finding) => rankingDraws(cohort.valuesOf(finding, 'probability'), truth, bootstrap));
  const findings = manifest.findings.map(({ name, threshold, band }, finding): FindingFigures => {
    const [probabilities, truth] = [cohort.valuesOf(finding, 'probability'), truths[finding]!];
    return {
      name,
      ...discrimination([draws[finding]!]),
      threshold,
      band,
      ...confusionOf(cohort.valuesOf(finding, 'call'), truth),
      ...reliabilityOf(probabilities, truth),
      roc: rocCurve(probabilities, truth),
      peakInBox: peakInBox(cohort, [finding]),
    };
  });
  const means = cohort.bySet((set) => ({
    findings: set.map((finding) => cohort.nameOf(finding)),
    ...discrimination(set.map((finding) => draws[finding]!)),
    ece: mean(set.map((finding) => findings[finding]!.ece)),
    uncertainShare: mean(set.map((finding) => findings[finding]!.uncertainShare)),
  }));
  return {
    findings,
    means,
    readingList: readingListOf(cohort),
    comparison: compare(cohort, draws),
    errors: errorFigures(cohort),
    peakInBox: peakInBox(cohort, [...truths.keys()]),
    subgroups: subgroupsOf(cohort),
  };
}
