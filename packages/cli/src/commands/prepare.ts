import { findingKey, UsageError } from '@hilum/core';
import { AnalysisPool } from '@hilum/inference';
import { describeOmission, readLabelTable, writePreparedSet, type LabelTable } from '@hilum/inference/labels';
import { progressBar } from '../terminal/progress.ts';
import { printable } from '../terminal/text.ts';

interface Options {
  out: string;
  images?: string;
  split?: string;
  findings?: string[];
  ignore?: string[];
  threads?: number;
}

function checkFindings({ findings, rows }: LabelTable): void {
  if (new Set(findings.map(findingKey)).size < findings.length)
    throw new UsageError('--findings names a finding twice.');
  const unlabelled = findings.filter((_, index) => rows.every(({ labels }) => labels[index] === null));
  if (unlabelled.length > 0) {
    throw new UsageError(`The table has no labels for ${unlabelled.join(', ')}. Check the spelling in --findings.`);
  }
}

export async function prepareCommand(path: string, { findings, out, threads, ...options }: Options): Promise<void> {
  const table = await readLabelTable(path, { ...options, findings: findings?.map((name) => ({ name })) });
  if (findings) checkFindings(table);
  const pool = await AnalysisPool.open({ pack: false, threads });
  const { prepared, omitted } = await writePreparedSet(table, pool, out, progressBar).finally(() => pool.close());
  const lines = [
    `Prepared ${prepared} of ${table.rows.length} images in ${out}.`,
    `Findings: ${table.findings.join(', ') || 'none'}.`,
    ...omitted.map(describeOmission),
    ...table.notes,
  ];
  console.log(lines.map(printable).join('\n'));
}
