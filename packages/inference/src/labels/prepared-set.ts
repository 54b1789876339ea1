import { closeSync, mkdirSync, mkdtempSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PREPARED_SIDE, UsageError } from '@hilum/core';
import { chestTemplate, matchTemplate } from '../preprocess/crop.ts';
import type { AnalysisPool } from '../pool/analysis-pool.ts';
import { describeOmission, eachImage, type Omission, type Progress } from './each-image.ts';
import type { LabelRow } from './label-row.ts';
import type { LabelTable } from './label-table.ts';
import { isTrainingSplit } from './splits.ts';

const IMAGE_BYTES = PREPARED_SIDE ** 2;

function imageAt(file: number, index: number): Uint8Array {
  const pixels = new Uint8Array(IMAGE_BYTES);
  readSync(file, pixels, 0, IMAGE_BYTES, index * IMAGE_BYTES);
  return pixels;
}

function* templateImages(file: number, rows: readonly LabelRow[]): Generator<Uint8Array> {
  const isLearnt = ({ split }: LabelRow): boolean => !split || isTrainingSplit(split);
  const learnsAny = rows.some(isLearnt);
  for (const [index, row] of rows.entries()) if (!learnsAny || isLearnt(row)) yield imageAt(file, index);
}

function draftIn(out: string): string {
  try {
    mkdirSync(out, { recursive: true });
    return mkdtempSync(join(out, '.draft-'));
  } catch (error) {
    throw new UsageError(`--out needs a folder that can be written to: ${messageOf(error)}`);
  }
}

/** Writes `images.u8` and `index.json` for the trainer. Earlier ones are replaced only once both are whole. */
export async function writePreparedSet(
  table: LabelTable,
  pool: Pick<AnalysisPool, 'prepare'>,
  out: string,
  progress?: Progress,
): Promise<{ prepared: number; omitted: Omission[] }> {
  const draft = draftIn(out);
  const file = openSync(join(draft, 'images.u8'), 'w+');
  try {
    const kept: LabelRow[] = [];
    const omitted = await eachImage(
      table.rows,
      (path) => pool.prepare(path),
      (row, { pixels }) => {
        writeFileSync(file, pixels);
        kept.push(row);
      },
      progress,
    );
    if (kept.length === 0)
      throw new UsageError(['No image could be prepared.', ...omitted.map(describeOmission)].join('\n'));
    const template = chestTemplate(templateImages(file, kept));
    const rows = kept.map(({ name, patient, split, weight, labels, extra }, index) => {
      const templateCrop = matchTemplate(imageAt(file, index), template);
      return { name, patient, split, weight, labels, templateCrop, extra };
    });
    const index = { formatVersion: 1, findings: table.findings, template, rows, omitted };
    writeFileSync(join(draft, 'index.json'), JSON.stringify(index));
    for (const name of ['images.u8', 'index.json']) renameSync(join(draft, name), join(out, name));
    return { prepared: kept.length, omitted };
  } finally {
    closeSync(file);
    rmSync(draft, { recursive: true });
  }
}
