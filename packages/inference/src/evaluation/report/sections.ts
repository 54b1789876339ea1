import { findingLabel, PRIORITIES, probabilityLabel } from '@hilum/core';
import { sum } from 'd3-array';
import { describeOmission } from '../../labels/each-image.ts';
import type { Estimate } from '../bootstrap.ts';
import { SET_NAMES } from '../cohort.ts';
import type { Contender } from '../comparison.ts';
import { SIGNALS, type Signal } from '../errors.ts';
import type { Evaluation } from '../evaluate-pack.ts';
import { decimal, percent, withInterval } from '../figures.ts';

/** One part of the results in plain text, which the terminal and the page both show. */
export interface Section {
  id: 'findings' | 'calls' | 'reading-list' | 'comparison' | 'errors' | 'dropout' | 'boxes' | 'subgroups';
  title: string;
  /** The headings, then the rows. */
  table: string[][];
  remarks: string[];
}

export const SIGNAL_NAMES: Record<Signal, string> = {
  probability: 'Probability alone',
  variance: 'MC variance',
  disagreement: 'Disagreement',
};

export function headline({ pack, table, images }: Evaluation): string {
  const split = table.splits.length > 0 ? `, split ${table.splits.join(' and ')}` : '';
  return `${pack.name} ${pack.version} on ${table.file}${split}: ${images.analysed} of ${images.listed} images analysed, from ${images.patients} patients`;
}

/** The sets of findings that have a mean, each named so that a part of a paper's set cannot pass for the whole. */
export function namedSets({ means }: Evaluation): { set: (typeof SET_NAMES)[number]; name: string }[] {
  return SET_NAMES.flatMap((set) => {
    const count = means[set].findings.length;
    if (count === 0) return [];
    if (set === 'all') return { set, name: `all ${count}` };
    return { set, name: count === (set === 'five' ? 5 : 7) ? `the ${set}` : `${count} of the ${set}` };
  });
}

export function contenderName({ kind, name, method }: Contender): string {
  const subject = { classifier: name, member: `member ${name}`, family: `family ${name}`, ensemble: 'ensemble' }[kind];
  return method === undefined || kind === 'member' ? subject : `${subject}, ${method}`;
}

/** Less those that would only repeat a row: a member or a family of one classifier, and a pack's only family. */
export function distinctContenders({ comparison }: Evaluation): Contender[] {
  const families = new Set(comparison.filter(({ kind }) => kind === 'family').map(({ name }) => name));
  return comparison.filter(
    ({ kind, method }) => kind === 'classifier' || (method !== undefined && (kind !== 'family' || families.size > 1)),
  );
}

export function labelledFindings({ findings }: Evaluation): Evaluation['findings'] {
  return findings.filter(({ positives, negatives }) => positives + negatives > 0);
}

function signed(value: number): string {
  return decimal(value, 4).replace(/^(?=\d)|^-(?=0\.0000)/, '+');
}

function findingsSection(evaluation: Evaluation): Section {
  const row = (name: string, positives: string, figures: Omit<Evaluation['means']['all'], 'findings'>): string[] => [
    name,
    positives,
    withInterval(figures.auroc),
    withInterval(figures.averagePrecision),
    decimal(figures.ece),
    percent(figures.uncertainShare),
  ];
  return {
    id: 'findings',
    title: 'Findings',
    table: [
      ['Finding', 'Positives', 'AUROC', 'Average precision', 'ECE', 'Uncertain'],
      ...labelledFindings(evaluation).map((finding) =>
        row(findingLabel(finding.name), String(finding.positives), finding),
      ),
      ...namedSets(evaluation).map(({ set, name }) => row(`Mean of ${name}`, '', evaluation.means[set])),
    ],
    remarks: [
      `In brackets: 95% intervals from ${evaluation.bootstrapDraws} draws of patients. ECE is the expected calibration error.`,
      'The five are atelectasis, cardiomegaly, consolidation, edema and effusion; the seven add pneumonia and pneumothorax.',
    ],
  };
}

function callsSection(evaluation: Evaluation): Section {
  const counts = ({ present, uncertain, absent }: Evaluation['findings'][number]['positive']): string =>
    `${present} / ${uncertain} / ${absent}`;
  return {
    id: 'calls',
    title: 'Calls',
    table: [
      ['Finding', 'Threshold', 'Positives', 'Negatives', 'Sensitivity', 'Specificity', 'Precision'],
      ...labelledFindings(evaluation).map((finding) => [
        findingLabel(finding.name),
        probabilityLabel(finding.threshold),
        counts(finding.positive),
        counts(finding.negative),
        `${percent(finding.sensitivity)} (${percent(finding.sensitivityWithUncertain)})`,
        percent(finding.specificity),
        percent(finding.precision),
      ]),
    ],
    remarks: [
      'Counts are of calls: present / uncertain / absent. In brackets: the positives called present or uncertain.',
    ],
  };
}

function readingListSection({ readingList: { given, uncertainShare }, images }: Evaluation): Section {
  const cells = (counts: number[]): string[] => counts.map((count) => `${count} (${percent(count / sum(counts))})`);
  const totals = PRIORITIES.map((priority) => sum(PRIORITIES, (due) => given[due][priority]));
  return {
    id: 'reading-list',
    title: 'Reading list, under the default triage rules',
    table: [
      ['By the labels', ...PRIORITIES.map((priority) => `Ranked ${priority}`)],
      ...PRIORITIES.map((due) => [due, ...cells(PRIORITIES.map((priority) => given[due][priority]))]),
      [`all ${images.analysed}`, ...cells(totals)],
    ],
    remarks: [`${percent(uncertainShare)} of the images are flagged as uncertain.`],
  };
}

function comparisonSection(evaluation: Evaluation): Section {
  const sets = namedSets(evaluation);
  return {
    id: 'comparison',
    title: 'Members, families and ensembles',
    table: [
      ['Mean AUROC', ...sets.map(({ name }) => name), 'Against the pack, over all'],
      ...distinctContenders(evaluation).map((contender) => [
        contenderName(contender),
        ...sets.map(({ set }) => decimal(contender.means[set].auroc.value)),
        withInterval(contender.means.all.aurocOverPack, signed),
      ]),
    ],
    remarks: [
      `The pack's ensemble is ${evaluation.pack.ensemble}. An interval that holds 0 shows no difference from it.`,
    ],
  };
}

function verdict(signal: Signal, { low, high }: Estimate): string {
  const name = SIGNAL_NAMES[signal];
  if (low > 0.5) return `${name} finds errors that the probability alone does not.`;
  if (high < 0.5) return `${name} misleads: at equal probability, it is lower for errors.`;
  return `${name} is not shown to find errors that the probability alone does not.`;
}

function errorsSection({ errors: { signals, band, findings } }: Evaluation): Section {
  const coverages = [1, 0.9, 0.7];
  const riskAt = (signal: Signal, wanted: number): string =>
    percent(signals[signal].riskCoverage.find(({ coverage }) => coverage >= wanted)?.risk ?? NaN);
  return {
    id: 'errors',
    title: 'Does doubt find errors?',
    table: [
      ['Signal', 'AUROC for errors', 'At equal probability', ...coverages.map((share) => `Risk at ${100 * share}%`)],
      ...SIGNALS.map((signal) => {
        const { auroc, aurocAtEqualProbability: added } = signals[signal];
        const risks = coverages.map((coverage) => riskAt(signal, coverage));
        return [SIGNAL_NAMES[signal], withInterval(auroc), added ? withInterval(added) : '', ...risks];
      }),
    ],
    remarks: [
      ...SIGNALS.flatMap((signal) => {
        const added = signals[signal].aurocAtEqualProbability;
        return added ? verdict(signal, added) : [];
      }),
      `An error is a wrong yes or no at the threshold, over ${findings.length} findings. Risk is their share of the decisions kept.`,
      `The uncertain bands keep ${percent(band.coverage)} of the decisions, at a risk of ${percent(band.risk)}.`,
    ],
  };
}

function dropoutSection({ dropout }: Evaluation): Section {
  const row = (name: string, cellOf: (figures: Evaluation['dropout'][number]) => string | undefined): string[][] => {
    const cells = dropout.map(cellOf).filter((cell) => cell !== undefined);
    return cells.length > 0 ? [[name, ...cells]] : [];
  };
  const { elsewhere } = dropout[0]!;
  const change = (rise: Estimate): string => {
    if (rise.low > 0) return 'rises';
    return rise.high < 0 ? 'falls' : 'is not shown to rise';
  };
  return {
    id: 'dropout',
    title: 'MC dropout and entropy',
    table: [
      ['Dropout', ...dropout.map(({ kind }) => (kind === 'gaussian' ? 'Gaussian' : 'Bernoulli'))],
      ...row('Entropy here, in bits', (figures) => withInterval(figures.here.entropy)),
      ...row('Entropy elsewhere', (figures) => figures.elsewhere && withInterval(figures.elsewhere.entropy)),
      ...row('Rise elsewhere', (figures) => figures.elsewhere && withInterval(figures.elsewhere.rise, signed)),
      ...row('Unfamiliar here', ({ here }) => percent(here.unfamiliarShare)),
      ...row('Unfamiliar elsewhere', (figures) => figures.elsewhere && percent(figures.elsewhere.unfamiliarShare)),
      ...row('Standard deviation, labelled absent', ({ stdByLabel }) => decimal(stdByLabel.absent)),
      ...row('Standard deviation, labelled uncertain', ({ stdByLabel }) => decimal(stdByLabel.uncertain)),
      ...row('Standard deviation, labelled present', ({ stdByLabel }) => decimal(stdByLabel.present)),
      ...row('AUROC of the variance for errors', ({ variance }) => withInterval(variance.auroc)),
    ],
    remarks: elsewhere
      ? [
          `Entropy ${change(elsewhere.rise)} on the other images, of which ${elsewhere.images} of ${elsewhere.listed} were analysed.`,
          ...elsewhere.omitted.map((omission) => `Elsewhere, ${describeOmission(omission)}`),
        ]
      : ["Add --elsewhere to see whether entropy rises on another hospital's images."],
  };
}

function boxesSection({ findings, peakInBox }: Evaluation): Section[] {
  if (!peakInBox) return [];
  const rows = [...findings, { name: 'All', peakInBox }].flatMap(({ name, peakInBox: own }) =>
    own ? [[findingLabel(name), `${own.hits} of ${own.boxes}`, withInterval(own.share, percent)]] : [],
  );
  const remarks = ['Every box counts, whatever the call on its finding.'];
  return [
    { id: 'boxes', title: "Heat map's peak in the box", table: [['Finding', 'Hits', 'Share'], ...rows], remarks },
  ];
}

function subgroupsSection({ subgroups }: Evaluation): Section[] {
  if (subgroups.length === 0) return [];
  const rows = subgroups.flatMap(({ attribute, findings, groups }) =>
    groups.map(({ name, images, auroc, sensitivity, specificity }) => [
      `${attribute} ${name}`,
      String(images),
      String(findings.length),
      withInterval(auroc),
      percent(sensitivity),
      percent(specificity),
    ]),
  );
  const table = [['Group', 'Images', 'Findings', 'Mean AUROC', 'Sensitivity', 'Specificity'], ...rows];
  const remarks = [
    'Groups of one kind share their findings: those with enough positives in each. Small groups are only counted.',
  ];
  return [{ id: 'subgroups', title: 'Subgroups', table, remarks }];
}

export function sectionsOf(evaluation: Evaluation): Section[] {
  return [
    findingsSection(evaluation),
    callsSection(evaluation),
    readingListSection(evaluation),
    comparisonSection(evaluation),
    errorsSection(evaluation),
    dropoutSection(evaluation),
    ...boxesSection(evaluation),
    ...subgroupsSection(evaluation),
  ];
}
