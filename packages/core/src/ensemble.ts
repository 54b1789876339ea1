import { FAMILIES, type Family, type FindingSpec, type Manifest } from './manifest.ts';
import { entropy, logit, mean, sigmoid } from './probability.ts';

export type Averaging = 'simple' | 'entropy' | 'entropy-centred';

/** What one classifier said of one image: a probability for each finding, in the manifest's order. */
export interface ClassifierOutput {
  member: string;
  family: Family;
  probabilities: number[];
}

export function classifierName({ member, family }: ClassifierOutput): string {
  return `${member}/${family}`;
}

type Hierarchy = readonly Pick<FindingSpec, 'name' | 'parent'>[];

/**
 * Giacomello et al., eq. 3, divided by the weights so that it is a probability. `centre` is the output that counts as
 * most doubtful: at 0.5, as printed, a rare finding's lowest outputs weigh most.
 */
export function entropyWeighted(outputs: readonly number[], centre = 0.5): number {
  const shift = logit(centre);
  let weights = 0;
  let sum = 0;
  for (const output of outputs) {
    const weight = 1 - entropy(sigmoid(logit(output) - shift));
    weights += weight;
    sum += weight * output;
  }
  return weights > 1e-12 ? sum / weights : mean(outputs);
}

/** One score for each finding: the average within each family, then across the families. */
export function averageEnsemble(
  outputs: readonly ClassifierOutput[],
  method: Averaging,
  findings: readonly Pick<FindingSpec, 'centre'>[],
): number[] {
  const families = FAMILIES.map((family) => outputs.filter((output) => output.family === family)).filter(
    (family) => family.length > 0,
  );
  return findings.map(({ centre }, index) => {
    const average = (values: number[]): number =>
      method === 'simple' ? mean(values) : entropyWeighted(values, method === 'entropy' ? 0.5 : centre);
    return average(families.map((family) => average(family.map(({ probabilities }) => probabilities[index]!))));
  });
}

function downHierarchy(
  values: readonly number[],
  findings: Hierarchy,
  join: (child: number, parent: number) => number,
): number[] {
  const joined = [...values];
  findings.forEach(({ parent }, index) => {
    if (parent === undefined) return;
    joined[index] = join(joined[index]!, joined[findings.findIndex(({ name }) => name === parent)]!);
  });
  return joined;
}

/** A conditional pack gives each finding on condition of its parent (Giacomello et al., section IV-B). */
export function unconditional(
  scores: number[],
  { conditional, findings }: Pick<Manifest, 'conditional'> & { findings: Hierarchy },
): number[] {
  return conditional ? downHierarchy(scores, findings, (child, parent) => child * parent) : scores;
}

/** From the ensemble's scores to probabilities, in which a child is never likelier than its parent. */
export function calibrated(
  scores: readonly number[],
  findings: readonly Pick<FindingSpec, 'name' | 'parent' | 'calibration'>[],
): number[] {
  const scaled = findings.map(({ calibration }, index) =>
    sigmoid(calibration.slope * logit(scores[index]!) + calibration.intercept),
  );
  return downHierarchy(scaled, findings, Math.min);
}
