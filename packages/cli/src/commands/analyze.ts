import { once } from 'node:events';
import { analyze, isUrl, type AnalyzeOptions, type FileResult } from '../analyze/analyze.ts';
import { filesTable, findingsTable, footer, rowOf, type Row } from '../analyze/table.ts';
import { progressBar, type Progress } from '../terminal/progress.ts';

async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, 'drain');
}

async function configuredArchive(): Promise<AnalyzeOptions['archive']> {
  const { archiveOptions, loadSettings } = await import('@hilum/runtime');
  const settings = loadSettings();
  return settings.archiveUrl ? archiveOptions(settings) : undefined;
}

export async function analyzeCommand(
  paths: string[],
  { json, ...options }: AnalyzeOptions & { json?: boolean },
): Promise<void> {
  const archive = paths.some(isUrl) ? await configuredArchive() : undefined;
  const rows: Row[] = [];
  let last: FileResult | undefined;
  let progress: Progress | undefined;
  const onStart = (total: number): void => {
    // Lines of JSON on a terminal show the progress themselves.
    if (!json || !process.stdout.isTTY) progress = progressBar(total);
  };
  try {
    for await (last of analyze(paths, { ...options, archive, onStart })) {
      if (last.status === 'failed') process.exitCode = 1;
      if (json) await print(JSON.stringify(last));
      else rows.push(rowOf(last));
      progress?.advance();
    }
  } finally {
    progress?.stop();
  }
  if (json) return;
  const details = rows.length === 1 && last?.status === 'analysed' ? [findingsTable(last)] : [];
  await print([filesTable(rows), ...details, footer(rows)].join('\n\n'));
}
