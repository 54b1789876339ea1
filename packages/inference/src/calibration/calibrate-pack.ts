import { callOf, findingKey, UsageError, type Manifest } from '@hilum/core';
import { confusionOf, type Confusion } from '../evaluation/calls.ts';
import { describeOmission, eachImage, type Omission, type Progress } from '../labels/each-image.ts';
import type { LabelRow } from '../labels/label-row.ts';
import { readLabelTable, type TableOptions } from '../labels/label-table.ts';
import { quoted } from '../labels/sheet.ts';
import { isTestSplit, isTrainingSplit, isTuningSplit, preferredSplits } from '../labels/splits.ts';
import { countLabels, truthOf, type Truth, type UncertainPolicy } from '../labels/truth.ts';
import type { AnalysisPool } from '../pool/analysis-pool.ts';
import { column, fitManifest, type FitOptions, type Scored } from './fit-manifest.ts';
import { checkFreeForPack, writePackCopy } from './pack-copy.ts';
import { MIN_SLOPE } from './platt.ts';

const MAX_SAMPLED_IMAGES = 5000;

export interface CalibrationOptions extends FitOptions, Pick<TableOptions, 'images' | 'ignore'> {
  out: string;
  split?: string;
  /** The findings to refit; the others keep their values. By default, all. */
  findings?: readonly string[];
  minPositives: number;
  uncertain: UncertainPolicy;
  progress?: Progress;
}

export interface Calibration {
  manifest: Manifest;
  images: number;
  omitted: Omission[];
  notes: string[];
  /** The calls that each refitted finding now makes on the images it was fitted to. */
  calls: Record<string, Confusion>;
}

function splitsToFit(splits: string[]): string[] {
  const allowed = splits.filter((split) => !isTestSplit(split));
  if (allowed.length > 0)
    return preferredSplits(allowed, isTuningSplit, (split) => !isTrainingSplit(split), isTrainingSplit);
  throw new UsageError(
    `Every row is in a test split, which gives no fair figure once a pack is fitted to it. If you mean to, say --split ${splits.join()}.`,
  );
}

function namesToFit({ findings }: Manifest, asked: CalibrationOptions['findings']): string[] {
  const names = findings.map(({ name }) => name);
  const matching = (wanted: string): string => {
    const name = names.find((known) => findingKey(known) === findingKey(wanted));
    if (name === undefined)
      throw new UsageError(`The pack has no finding ${quoted(wanted)}. It has ${names.join(', ')}.`);
    return name;
  };
  return asked?.map(matching) ?? names;
}

function checkEnough(truths: ReadonlyMap<string, Truth>, least: number, omitted: readonly Omission[]): void {
  const counts = [...truths].map(([name, truth]) => ({ name, ...countLabels(truth) }));
  const scarce = counts.filter(({ positives, negatives }) => Math.min(positives, negatives) < least);
  if (scarce.length === 0) return;
  const others = counts.filter((count) => !scarce.includes(count)).map(({ name }) => name);
  const lines = [
    `Too few positives or negatives to calibrate: a finding needs ${least} of each. No pack was written.`,
    ...scarce.map(({ name, positives, negatives }) => `  ${name}: ${positives} positive, ${negatives} negative`),
    ...omitted.map((omission) => `Not counted: ${describeOmission(omission)}`),
    'Label more images, or accept a rougher fit with a lower --min-positives.',
  ];
  if (others.length > 0) lines.push(`To refit the others and keep these as they are: --findings "${others.join()}"`);
  throw new UsageError(lines.join('\n'));
}

function remarks(manifest: Manifest, names: string[], rows: readonly LabelRow[], splits: string[]): string[] {
  const used = [...new Set(rows.map(({ split }) => split ?? ''))];
  const flat = manifest.findings.filter(
    ({ name, calibration }) => names.includes(name) && calibration.slope <= MIN_SLOPE,
  );
  return [
    used.length < splits.length && `Fitted to the split ${used.map(quoted).join(', ')} alone.`,
    used.some(isTrainingSplit) &&
      'If the pack learnt from these training rows, its probabilities will be too confident.',
    ...flat.map(
      ({ name }) => `The pack's scores hardly follow the labels of ${name}. Check the labels before you rely on it.`,
    ),
  ].filter((note) => note !== false);
}

/** Writes a copy of the pool's pack whose probabilities, thresholds and bands are fitted to a table of labels. */
export async function calibratePack(
  pool: AnalysisPool,
  path: string,
  options: CalibrationOptions,
): Promise<Calibration> {
  const { pack } = pool;
  const { findings } = pack.manifest;
  checkFreeForPack(options.out);
  const names = namesToFit(pack.manifest, options.findings);
  const table = await readLabelTable(path, { ...options, findings, split: options.split ?? splitsToFit });
  const truthsOf = (rows: LabelRow[]): Map<string, Truth> =>
    new Map(names.map((name) => [name, truthOf(rows, table.findings.indexOf(name), options.uncertain)]));
  checkEnough(truthsOf(table.rows), options.minPositives, []);

  const rows: LabelRow[] = [];
  const images: Scored[] = [];
  const sampleEvery = Math.ceil(table.rows.length / MAX_SAMPLED_IMAGES);
  const omitted = await eachImage(
    table.rows,
    (file) => pool.read(file),
    (row, { reading: { outputs, scores, sampledScores } }) => {
      images.push(rows.length % sampleEvery === 0 ? { outputs, scores, sampledScores } : { outputs, scores });
      rows.push(row);
    },
    options.progress,
  );
  const truths = truthsOf(rows);
  checkEnough(truths, options.minPositives, omitted);

  const { manifest, probabilities } = fitManifest(pack.manifest, images, truths, options);
  writePackCopy(pack, manifest, options.out);
  const calls = manifest.findings.flatMap(({ name, band }, index) => {
    const truth = truths.get(name);
    const called = column(probabilities, index).map((probability) => callOf(probability, band));
    return truth ? [[name, confusionOf(called, truth)] as const] : [];
  });
  const notes = [...table.notes, ...remarks(manifest, names, table.rows, table.splits)];
  return { manifest, images: rows.length, omitted, notes, calls: Object.fromEntries(calls) };
}
