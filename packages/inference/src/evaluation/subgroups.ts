import { group } from 'd3-array';
import type { LabelRow } from '../labels/label-row.ts';
import { countLabels, type Truth } from '../labels/truth.ts';
import { estimate, meanOfDraws, type Estimate } from './bootstrap.ts';
import { confusionOf } from './calls.ts';
import type { Cohort } from './cohort.ts';
import { rankingDraws } from './ranking.ts';

const MIN_IMAGES = 30;
const MIN_POSITIVES = 3;

export interface Subgroups {
  attribute: keyof typeof ATTRIBUTES;
  /** Those with enough positives and negatives in every measured group, so that the groups' means compare. */
  findings: string[];
  groups: {
    name: string;
    images: number;
    /** A group of under 30 images is counted, and not measured. */
    auroc: Estimate;
    sensitivity: number;
    specificity: number;
    findings: Record<string, Estimate>;
  }[];
}

function ageGroup({ age }: LabelRow): string | undefined {
  if (age === undefined) return undefined;
  if (age < 40) return '0 to 39';
  return age < 60 ? '40 to 59' : '60 and over';
}

const ATTRIBUTES = {
  sex: ({ sex }: LabelRow) => sex,
  age: ageGroup,
  view: ({ view }: LabelRow) => view,
};

const UNKNOWN = 'not given';

function subgroupsBy(cohort: Cohort, attribute: Subgroups['attribute']): Subgroups {
  const names = cohort.observations.map(({ row }) => ATTRIBUTES[attribute](row) ?? UNKNOWN);
  const groups = [...group(names, (name) => name)]
    .map(([name, { length }]) => ({ name, images: length, measured: length >= MIN_IMAGES }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const within = (name: string, finding: number): Truth =>
    cohort.truths[finding]!.map((label, image) => (names[image] === name ? label : null));
  const shared = cohort.sets.all.filter((finding) =>
    groups.every(({ name, measured }) => {
      if (!measured) return true;
      const { positives, negatives } = countLabels(within(name, finding));
      return Math.min(positives, negatives) >= MIN_POSITIVES;
    }),
  );
  return {
    attribute,
    findings: shared.map((finding) => cohort.nameOf(finding)),
    groups: groups.map(({ name, images, measured }) => {
      const findings = measured ? shared : [];
      const truths = findings.map((finding) => within(name, finding));
      const draws = findings.map(
        (finding, index) =>
          rankingDraws(cohort.valuesOf(finding, 'probability'), truths[index]!, cohort.bootstrap).auroc,
      );
      const calls = findings.flatMap((finding) => cohort.valuesOf(finding, 'call'));
      const { sensitivity, specificity } = confusionOf(calls, truths.flat());
      const each = findings.map((finding, index) => [cohort.nameOf(finding), estimate(draws[index]!)] as const);
      return {
        name,
        images,
        auroc: estimate(meanOfDraws(draws)),
        sensitivity,
        specificity,
        findings: Object.fromEntries(each),
      };
    }),
  };
}

/** By each of sex, age and view that the table gives. */
export function subgroupsOf(cohort: Cohort): Subgroups[] {
  return (['sex', 'age', 'view'] as const)
    .filter((attribute) => cohort.observations.some(({ row }) => ATTRIBUTES[attribute](row) !== undefined))
    .map((attribute) => subgroupsBy(cohort, attribute));
}
