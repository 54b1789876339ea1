import { contains, DEFAULT_RULES, triage, type Analysis, type Finding } from '@hilum/core';
import type { BoxesOf } from '../labels/boxes.ts';
import { eachImage, type Omission, type Progress } from '../labels/each-image.ts';
import type { LabelRow } from '../labels/label-row.ts';
import type { Reading } from '../model/reading.ts';
import type { AnalysisPool } from '../pool/analysis-pool.ts';

export type Source = Pick<LabelRow, 'name' | 'source' | 'patient'>;

export interface ObservedFinding extends Pick<Finding, 'probability' | 'call' | 'std' | 'entropy'> {
  /** Whether the heat map peaks in one of the finding's boxes, where the image has any. */
  peakInBox?: boolean;
}

/** A reading without its heat maps and MC samples, so that a large table fits in memory. */
export interface Observation<Row extends Source = LabelRow>
  extends Pick<Reading, 'outputs' | 'scores' | 'unfamiliar'>, Pick<Analysis, 'priority' | 'uncertain'> {
  row: Row;
  findings: ObservedFinding[];
}

function observation<Row extends Source>(row: Row, reading: Reading, boxesOf?: BoxesOf): Observation<Row> {
  const { outputs, scores, unfamiliar, image } = reading;
  const findings = reading.findings.map(({ name, probability, call, std, entropy, peak }) => {
    const boxes = boxesOf?.(row.name, name) ?? [];
    const point = peak && { x: peak.x / image.width, y: peak.y / image.height };
    const peakInBox = boxes.length > 0 ? boxes.some((box) => point && contains(box, point)) : undefined;
    return { probability, call, std, entropy, peakInBox };
  });
  return { row, outputs, scores, unfamiliar, findings, ...triage(reading.findings, unfamiliar, DEFAULT_RULES) };
}

export async function observe<Row extends Source>(
  pool: AnalysisPool,
  rows: readonly Row[],
  { boxesOf, progress }: { boxesOf?: BoxesOf; progress?: Progress },
): Promise<{ observations: Observation<Row>[]; omitted: Omission[] }> {
  const observations: Observation<Row>[] = [];
  const omitted = await eachImage(
    rows,
    (path) => pool.read(path),
    (row, { reading }) => observations.push(observation(row, reading, boxesOf)),
    progress,
  );
  return { observations, omitted };
}
