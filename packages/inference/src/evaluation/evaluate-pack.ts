import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UsageError } from '@hilum/core';
import { readBoxes } from '../labels/boxes.ts';
import { countOmitted, describeOmission, type Omission, type Progress } from '../labels/each-image.ts';
import { filesUnder, isFolder } from '../labels/image-files.ts';
import { readLabelTable, type LabelTable, type TableOptions } from '../labels/label-table.ts';
import { quoted } from '../labels/sheet.ts';
import { isTestSplit, isTrainingSplit, isTuningSplit, preferredSplits } from '../labels/splits.ts';
import { countLabels, truthOf, type UncertainPolicy } from '../labels/truth.ts';
import { loadPack, type Pack } from '../pack/pack.ts';
import { AnalysisPool } from '../pool/analysis-pool.ts';
import { Cohort } from './cohort.ts';
import { dropoutFigures, type DropoutFigures } from './dropout.ts';
import { measure, type Measures } from './measure.ts';
import { observe, type Source } from './observation.ts';

const BOX_TABLES = ['boxes.csv', 'BBox_List_2017.csv'];
const FEW_POSITIVES = 10;

export interface EvaluationOptions extends Pick<TableOptions, 'images' | 'ignore'> {
  pack?: string;
  threads?: number;
  split?: string;
  boxes?: string;
  uncertain: UncertainPolicy;
  /** A table or a folder of another hospital's images, which need no labels. */
  elsewhere?: string;
  /** Read every image again with the other kind of dropout. */
  compareDropout?: boolean;
  progress?: Progress;
}

/** A figure that is undefined is NaN, and so `null` in JSON. */
export interface Evaluation extends Measures {
  formatVersion: 1;
  pack: { name: string; version: string; digest: string; ensemble: string };
  table: { file: string; splits: string[]; uncertainLabels: UncertainPolicy };
  images: { listed: number; analysed: number; patients: number; omitted: Omission[] };
  bootstrapDraws: number;
  /** Reasons not to trust the figures. */
  warnings: string[];
  notes: string[];
  /** The pack's own kind first. */
  dropout: DropoutFigures[];
}

function fairestSplits(splits: string[]): string[] {
  const isUnseen = (split: string): boolean => split !== '' && !isTrainingSplit(split) && !isTuningSplit(split);
  return preferredSplits(splits, isTestSplit, isUnseen, isTuningSplit, isTrainingSplit, () => true);
}

async function sourcesAt(path: string): Promise<Source[]> {
  if (!isFolder(path)) return (await readLabelTable(path)).rows;
  return filesUnder(path).map((source) => ({ name: basename(source), source, patient: source }));
}

function checkMeasurable(
  path: string,
  { findings, unnamed, rows, notes }: LabelTable,
  uncertain: UncertainPolicy,
): void {
  const isMeasurable = (name: string, finding: number): boolean =>
    !unnamed.includes(name) &&
    Object.values(countLabels(truthOf(rows, finding, uncertain))).every((count) => count > 0);
  if (findings.some(isMeasurable)) return;
  const problem = `Nothing can be measured on ${basename(path)}: no finding of the pack has both a positive and a negative.`;
  const fix = `Give a "labels" column, or a column for each finding, with some of: ${findings.join(', ')}.`;
  throw new UsageError([problem, ...notes, fix].join('\n'));
}

function warningsOf(splits: string[], omitted: Omission[]): string[] {
  return [
    splits.some(isTrainingSplit) &&
      'NOT A FAIR FIGURE: these include training rows, which the pack may have learnt from.',
    splits.some(isTuningSplit) &&
      'These include tuning rows. If the pack was chosen or calibrated on them, the figures flatter it.',
    ...omitted.map((omission) => `Left out of every figure: ${describeOmission(omission)}`),
  ].filter((warning) => warning !== false);
}

function notesOf(table: LabelTable, splits: string[], { findings }: Measures, policy: UncertainPolicy): string[] {
  const named = (test: (finding: Measures['findings'][number]) => boolean): string =>
    findings
      .filter(test)
      .map(({ name }) => name)
      .join(', ');
  const unmeasured = named(({ auroc }) => Number.isNaN(auroc.value));
  const derived = named(({ name, auroc }) => table.unnamed.includes(name) && !Number.isNaN(auroc.value));
  const scarce = named(({ positives }) => positives > 0 && positives < FEW_POSITIVES);
  const uncertain = table.rows.filter(({ labels }) => labels.includes(-1)).length;
  const others = table.splits.filter((split) => !splits.includes(split));
  return [
    others.length > 0 &&
      `The table's other splits were left out: ${others.map(quoted).join(', ')}. Choose with --split.`,
    splits.some((split) => !isTestSplit(split) && !isTrainingSplit(split) && !isTuningSplit(split)) &&
      'These rows are in no test split, so calibration may use them. If this pack was fitted to them, the figures flatter it.',
    ...table.notes,
    uncertain > 0 &&
      `Uncertain labels, on ${uncertain} of the images, were ${policy === 'ignore' ? 'left out' : `counted as ${policy}`}.`,
    unmeasured !== '' && `Not measured, for want of positives or negatives: ${unmeasured}.`,
    derived !== '' && `Labelled from their children, and kept out of the means: ${derived}.`,
    scarce !== '' && `Under ${FEW_POSITIVES} positives, so their figures are rough: ${scarce}.`,
  ].filter((note) => note !== false);
}

function withOtherDropout(pack: Pack): Pack {
  const { dropout } = pack.manifest;
  const kind = dropout.kind === 'bernoulli' ? 'gaussian' : 'bernoulli';
  return { ...pack, manifest: { ...pack.manifest, dropout: { ...dropout, kind } } };
}

/** Scores a pack against a table of labels. */
export async function evaluatePack(path: string, options: EvaluationOptions): Promise<Evaluation> {
  const { threads, uncertain, progress } = options;
  const pack = await loadPack(options.pack);
  const { name, version, findings, ensemble } = pack.manifest;
  const table = await readLabelTable(path, { ...options, findings, split: options.split ?? fairestSplits });
  checkMeasurable(path, table, uncertain);
  const boxes = options.boxes ?? BOX_TABLES.map((file) => join(dirname(path), file)).find((file) => existsSync(file));
  const boxesOf = boxes === undefined ? undefined : await readBoxes(boxes, table.findings, options.ignore);
  const others = options.elsewhere === undefined ? undefined : await sourcesAt(options.elsewhere);

  const run = async (used: Pack): Promise<{ cohort: Cohort; omitted: Omission[]; dropout: DropoutFigures }> => {
    const pool = await AnalysisPool.open({ pack: used, threads });
    try {
      const { observations, omitted } = await observe(pool, table.rows, { boxesOf, progress });
      if (observations.length === 0) {
        throw new UsageError(['No image could be analysed.', ...omitted.map(describeOmission)].join('\n'));
      }
      const cohort = new Cohort(used.manifest, observations, uncertain, table.unnamed);
      return {
        cohort,
        omitted,
        dropout: dropoutFigures(cohort, others && (await observe(pool, others, { progress }))),
      };
    } finally {
      await pool.close();
    }
  };
  const { cohort, omitted, dropout } = await run(pack);
  const otherDropout = options.compareDropout ? [(await run(withOtherDropout(pack))).dropout] : [];
  const measures = measure(cohort);
  const splits = [...new Set(table.rows.map(({ split }) => split ?? ''))];
  const listed = table.rows.length;
  const unusedBoxes = boxes !== undefined && !measures.peakInBox;
  return {
    formatVersion: 1,
    pack: { name, version, digest: pack.digest, ensemble: ensemble.method },
    table: { file: basename(path), splits: splits.filter(Boolean), uncertainLabels: uncertain },
    images: { listed, analysed: listed - countOmitted(omitted), patients: cohort.bootstrap.patients, omitted },
    bootstrapDraws: cohort.bootstrap.weights.length - 1,
    warnings: warningsOf(splits, omitted),
    notes: [
      ...notesOf(table, splits, measures, uncertain),
      ...(unusedBoxes ? [`No box in ${basename(boxes)} belongs to these images.`] : []),
    ],
    ...measures,
    dropout: [dropout, ...otherDropout],
  };
}
