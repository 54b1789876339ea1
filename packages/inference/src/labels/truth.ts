import type { LabelRow } from './label-row.ts';

const UNCERTAIN_AS = { absent: 0, present: 1, ignore: null } as const;
export type UncertainPolicy = keyof typeof UNCERTAIN_AS;

/** One finding's labels, image by image; `null` leaves the image out for that finding. */
export type Truth = readonly (1 | 0 | null)[];

export function truthOf(rows: readonly Pick<LabelRow, 'labels'>[], finding: number, uncertain: UncertainPolicy): Truth {
  return rows.map(({ labels }) => {
    const label = labels[finding] ?? null;
    return label === -1 ? UNCERTAIN_AS[uncertain] : label;
  });
}

export function countLabels(truth: Truth): { positives: number; negatives: number } {
  return {
    positives: truth.filter((label) => label === 1).length,
    negatives: truth.filter((label) => label === 0).length,
  };
}

/** Each labelled image's value, with its label. */
export function labelled<Value>(values: readonly Value[], truth: Truth): { value: Value; label: 1 | 0 }[] {
  return truth.flatMap((label, image) => (label === null ? [] : { value: values[image]!, label }));
}
