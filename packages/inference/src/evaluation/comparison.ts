import { averageEnsemble, classifierName, unconditional, type Averaging, type ClassifierOutput } from '@hilum/core';
import { difference, estimate, meanOfDraws, type Estimate } from './bootstrap.ts';
import type { BySet, Cohort } from './cohort.ts';
import type { Observation } from './observation.ts';
import { rankingDraws, type RankingDraws } from './ranking.ts';

const AVERAGINGS: readonly Averaging[] = ['simple', 'entropy', 'entropy-centred'];

export interface Discrimination {
  auroc: Estimate;
  averagePrecision: Estimate;
}

export interface Contender {
  kind: 'classifier' | 'member' | 'family' | 'ensemble';
  name: string;
  /** How its classifiers are combined, where it has several. */
  method?: Averaging | 'stacked';
  findings: Record<string, Discrimination>;
  /** `aurocOverPack` is the paired difference from the pack's own probabilities. */
  means: BySet<Discrimination & { aurocOverPack: Estimate }>;
}

type Entry = Pick<Contender, 'kind' | 'name' | 'method'> & { scoresOf: (observation: Observation) => number[] };

export function discrimination(draws: readonly RankingDraws[]): Discrimination {
  return {
    auroc: estimate(meanOfDraws(draws.map(({ auroc }) => auroc))),
    averagePrecision: estimate(meanOfDraws(draws.map(({ averagePrecision }) => averagePrecision))),
  };
}

function entries({ manifest, observations }: Cohort): Entry[] {
  const classifiers = observations[0]!.outputs;
  const averaged = (
    kind: Entry['kind'],
    name: string,
    methods: readonly Averaging[],
    includes: (output: ClassifierOutput) => boolean,
  ): Entry[] => {
    const several = classifiers.filter(includes).length > 1;
    return (several ? methods : (['simple'] as const)).map((method) => ({
      kind,
      name,
      method: several ? method : undefined,
      scoresOf: ({ outputs }) =>
        unconditional(averageEnsemble(outputs.filter(includes), method, manifest.findings), manifest),
    }));
  };
  const families = [...new Set(classifiers.map(({ family }) => family))];
  const stacked: Entry = { kind: 'ensemble', name: 'all', method: 'stacked', scoresOf: ({ scores }) => scores };
  return [
    ...classifiers
      .map(classifierName)
      .flatMap((name) => averaged('classifier', name, [], (output) => classifierName(output) === name)),
    ...manifest.members.flatMap(({ name }) => averaged('member', name, ['simple'], ({ member }) => member === name)),
    ...families.flatMap((name) => averaged('family', name, AVERAGINGS, ({ family }) => family === name)),
    ...averaged('ensemble', 'all', AVERAGINGS, () => true),
    ...(manifest.ensemble.method === 'stacked' ? [stacked] : []),
  ];
}

/** Every classifier, member, family and averaging method, before calibration. `pack` holds the pack's own draws. */
export function compare(cohort: Cohort, pack: readonly RankingDraws[]): Contender[] {
  const meanAuroc = (draws: readonly RankingDraws[], set: number[]): readonly number[] =>
    meanOfDraws(set.map((finding) => draws[finding]!.auroc));
  return entries(cohort).map(({ scoresOf, ...entry }) => {
    const scores = cohort.observations.map(scoresOf);
    const draws = cohort.truths.map((truth, finding) =>
      rankingDraws(
        Float64Array.from(scores, (score) => score[finding]!),
        truth,
        cohort.bootstrap,
      ),
    );
    return {
      ...entry,
      findings: Object.fromEntries(draws.map((own, finding) => [cohort.nameOf(finding), discrimination([own])])),
      means: cohort.bySet((set) => ({
        ...discrimination(set.map((finding) => draws[finding]!)),
        aurocOverPack: estimate(difference(meanAuroc(draws, set), meanAuroc(pack, set))),
      })),
    };
  });
}
