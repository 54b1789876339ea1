import { mean } from '@hilum/core';
import { quantile } from 'd3-array';
import { unsafeUniformIntDistribution, xoroshiro128plus } from 'pure-rand';

/** Draws times images: large tables, whose intervals are narrow anyway, get fewer draws. */
const BUDGET = 2e7;
const MIN_DRAWS = 200;
const MAX_DRAWS = 1000;

/** A figure on the images as they are, then on each bootstrap draw; NaN where it is undefined. */
export type Draws = readonly number[];

/** With its 95% percentile interval. All three are NaN where the figure is undefined. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
}

/** Draws patients with replacement, since one patient's images are not independent of each other. */
export class Bootstrap {
  /** Each image's patient, as an index into a set of weights. */
  readonly patientOf: Int32Array;
  readonly patients: number;
  /** How often each patient counts: once each in the first set, then as often as each draw took them. */
  readonly weights: Uint8Array[];

  constructor(patientIds: readonly string[], seed: number) {
    const indices = new Map([...new Set(patientIds)].sort().map((id, index) => [id, index]));
    const patients = indices.size;
    const draws = Math.min(MAX_DRAWS, Math.max(MIN_DRAWS, Math.floor(BUDGET / patientIds.length)));
    const random = xoroshiro128plus(seed);
    const draw = (): Uint8Array => {
      const weights = new Uint8Array(patients);
      for (let taken = 0; taken < patients; taken++) weights[unsafeUniformIntDistribution(0, patients - 1, random)]!++;
      return weights;
    };
    this.patients = patients;
    this.patientOf = Int32Array.from(patientIds, (id) => indices.get(id)!);
    this.weights = [new Uint8Array(patients).fill(1), ...Array.from({ length: draws }, draw)];
  }

  /** Of one total over another, each given image by image. Without the second, it is a mean over the images. */
  ratio(numerators: readonly number[], denominators?: readonly number[]): Draws {
    const { patientOf } = this;
    return this.weights.map((weights) => {
      let [top, bottom] = [0, 0];
      for (let image = 0; image < patientOf.length; image++) {
        const weight = weights[patientOf[image]!]!;
        top += weight * numerators[image]!;
        bottom += weight * (denominators?.[image] ?? 1);
      }
      return top / bottom;
    });
  }
}

export function estimate([value = NaN, ...draws]: Draws): Estimate {
  return { value, low: quantile(draws, 0.025) ?? NaN, high: quantile(draws, 0.975) ?? NaN };
}

/** Over the figures that are defined. Where a draw misses every positive of a rare finding, its own value stands in. */
export function meanOfDraws(figures: readonly Draws[]): Draws {
  const defined = figures.filter(([value]) => Number.isFinite(value));
  return (defined[0] ?? []).map((_, draw) =>
    mean(defined.map((figure) => (Number.isFinite(figure[draw]) ? figure[draw]! : figure[0]!))),
  );
}

export function difference(a: Draws, b: Draws): Draws {
  return a.map((value, draw) => value - (b[draw] ?? NaN));
}
