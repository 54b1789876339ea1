import { findingKey, type Manifest } from '@hilum/core';
import { countLabels, truthOf, type Truth, type UncertainPolicy } from '../labels/truth.ts';
import { Bootstrap } from './bootstrap.ts';
import type { Observation, ObservedFinding } from './observation.ts';

const SEED = 1;
/** The findings that Giacomello et al. report on, and those of Yang et al. */
const FIVE = ['Atelectasis', 'Cardiomegaly', 'Consolidation', 'Edema', 'Effusion'];
const SEVEN = [...FIVE, 'Pneumonia', 'Pneumothorax'];

export const SET_NAMES = ['five', 'seven', 'all'] as const;
export type BySet<Value> = Record<(typeof SET_NAMES)[number], Value>;

/** The analysed images of a table, with their labels. Findings are known by their index in the manifest. */
export class Cohort {
  readonly truths: Truth[];
  readonly bootstrap: Bootstrap;
  /** The findings that means are taken over: those that the table names, and that have positives and negatives. */
  readonly sets: BySet<number[]>;

  constructor(
    readonly manifest: Manifest,
    readonly observations: readonly Observation[],
    uncertain: UncertainPolicy,
    unnamed: readonly string[],
  ) {
    const rows = observations.map(({ row }) => row);
    this.truths = manifest.findings.map((_, finding) => truthOf(rows, finding, uncertain));
    this.bootstrap = new Bootstrap(
      rows.map(({ patient }) => patient),
      SEED,
    );
    const all = this.truths.flatMap((truth, finding) => {
      const { positives, negatives } = countLabels(truth);
      return positives > 0 && negatives > 0 && !unnamed.includes(this.nameOf(finding)) ? finding : [];
    });
    const among = (names: string[]): number[] =>
      all.filter((finding) => names.map(findingKey).includes(findingKey(this.nameOf(finding))));
    this.sets = { five: among(FIVE), seven: among(SEVEN), all };
  }

  /** The findings on which uncertainty is measured: the second paper's, where the pack and the table have any. */
  get focus(): number[] {
    return this.sets.seven.length > 0 ? this.sets.seven : this.sets.all;
  }

  nameOf(finding: number): string {
    return this.manifest.findings[finding]!.name;
  }

  valuesOf<Key extends keyof ObservedFinding>(finding: number, key: Key): ObservedFinding[Key][] {
    return this.observations.map(({ findings }) => findings[finding]![key]);
  }

  bySet<Value>(summarise: (findings: number[]) => Value): BySet<Value> {
    const { five, seven, all } = this.sets;
    return { five: summarise(five), seven: summarise(seven), all: summarise(all) };
  }
}
