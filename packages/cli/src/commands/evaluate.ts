import { dirname } from 'node:path';
import { RESEARCH_NOTICE, UsageError } from '@hilum/core';
import { evaluatePack, headline, reportPage, sectionsOf } from '@hilum/inference/evaluation';
import type { Evaluation, EvaluationOptions, Section } from '@hilum/inference/evaluation';
import { OutFolder } from '../analyze/out-folder.ts';
import { progressBar } from '../terminal/progress.ts';
import { headed, printable, styled } from '../terminal/text.ts';
import { siteOptions } from './site.ts';

interface Options extends Omit<EvaluationOptions, 'progress'> {
  json?: boolean;
  report?: string;
}

function sectionText({ title, table, remarks }: Section): string {
  const [headings = [], ...rows] = table.map((row) => row.map(printable));
  const lines = remarks.map((remark) => styled('dim', printable(remark)));
  return [styled(['bold', 'underline'], title.toUpperCase()), headed(headings, rows), ...lines].join('\n');
}

/** The findings come last, where a long output leaves them in view. */
function evaluationText(evaluation: Evaluation): string {
  const [findings, ...others] = sectionsOf(evaluation).map(sectionText);
  const closing = [
    `${printable(headline(evaluation))}.`,
    ...evaluation.notes.map(printable),
    ...evaluation.warnings.map((warning) => styled('yellow', printable(warning))),
    styled('dim', RESEARCH_NOTICE),
  ];
  return [...others, findings, closing.join('\n')].join('\n\n');
}

export async function evaluateCommand(path: string, { json, report, ...options }: Options): Promise<void> {
  if (report !== undefined && !/\.html?$/i.test(report))
    throw new UsageError('--report names the page to write: FILE.html.');
  // Opened first, so that a folder that cannot be written to costs no long run.
  const folder = report === undefined ? undefined : new OutFolder(dirname(report));
  const pack = options.pack ?? (await siteOptions()).pack;
  const evaluation = await evaluatePack(path, { ...options, pack, progress: progressBar });
  if (evaluation.images.omitted.some(({ status }) => status === 'failed')) process.exitCode = 1;
  console.log(json ? JSON.stringify(evaluation) : evaluationText(evaluation));
  if (json) for (const warning of evaluation.warnings) console.error(`hilum: ${printable(warning)}`);
  if (report === undefined) return;
  folder?.write(report, Buffer.from(await reportPage(evaluation)));
  if (!json) console.log(`Wrote ${printable(report)}.`);
}
