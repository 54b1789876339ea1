import { mean, type Manifest } from '@hilum/core';
import { countOmitted, type Omission } from '../labels/each-image.ts';
import type { Label } from '../labels/marks.ts';
import { Bootstrap, difference, estimate, type Estimate } from './bootstrap.ts';
import type { Cohort } from './cohort.ts';
import { signalFigures, type SignalFigures } from './errors.ts';
import type { Observation, Source } from './observation.ts';

/** Not the cohort's seed: the two sets of images are drawn independently. */
const SEED = 2;
const HISTOGRAM_BINS = 25;

export interface EntropyFigures {
  images: number;
  /** Of an image's predictive entropy in bits, averaged over the findings. */
  entropy: Estimate;
  /** The share of the images in each twenty-fifth of a bit. */
  histogram: number[];
  unfamiliarShare: number;
}

export interface DropoutFigures {
  kind: Manifest['dropout']['kind'];
  here: EntropyFigures;
  elsewhere?: EntropyFigures & { listed: number; omitted: Omission[]; rise: Estimate };
  /** Mean standard deviation of the probability over the MC samples, by the table's label (Yang et al., 3.1). */
  stdByLabel: Record<'present' | 'uncertain' | 'absent', number>;
  variance: Omit<SignalFigures, 'riskCoverage'>;
}

function entropiesOf(observations: readonly Observation<Source>[], focus: readonly number[]): number[] {
  return observations.map(({ findings }) => mean(focus.map((finding) => findings[finding]!.entropy)));
}

function spreadOf(
  { familiarity }: Manifest,
  observations: readonly Observation<Source>[],
  entropies: number[],
): Omit<EntropyFigures, 'entropy'> {
  const bins = entropies.map((entropy) => Math.min(HISTOGRAM_BINS - 1, Math.floor(entropy * HISTOGRAM_BINS)));
  return {
    images: observations.length,
    histogram: Array.from({ length: HISTOGRAM_BINS }, (_, index) => mean(bins.map((bin) => Number(bin === index)))),
    unfamiliarShare: familiarity ? mean(observations.map(({ unfamiliar }) => Number(unfamiliar))) : NaN,
  };
}

/** What one kind of MC dropout makes of the table's images and, if given, of another hospital's. */
export function dropoutFigures(
  cohort: Cohort,
  other?: { observations: Observation<Source>[]; omitted: Omission[] },
): DropoutFigures {
  const { observations, focus } = cohort;
  const entropies = entropiesOf(observations, focus);
  const draws = cohort.bootstrap.ratio(entropies);
  const meanStd = (label: Label): number =>
    mean(
      observations.flatMap(({ row, findings }) =>
        focus.filter((finding) => row.labels[finding] === label).map((finding) => findings[finding]!.std),
      ),
    );
  const { auroc, aurocAtEqualProbability } = signalFigures(cohort, 'variance');
  const figures = {
    kind: cohort.manifest.dropout.kind,
    here: { ...spreadOf(cohort.manifest, observations, entropies), entropy: estimate(draws) },
    stdByLabel: { present: meanStd(1), uncertain: meanStd(-1), absent: meanStd(0) },
    variance: { auroc, aurocAtEqualProbability },
  };
  if (!other) return figures;

  const theirs = entropiesOf(other.observations, focus);
  const theirDraws = new Bootstrap(
    other.observations.map(({ row }) => row.patient),
    SEED,
  ).ratio(theirs);
  const elsewhere = {
    ...spreadOf(cohort.manifest, other.observations, theirs),
    entropy: estimate(theirDraws),
    listed: other.observations.length + countOmitted(other.omitted),
    omitted: other.omitted,
    rise: estimate(difference(theirDraws, draws)),
  };
  return { ...figures, elsewhere };
}
