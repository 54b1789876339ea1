import { once } from 'node:events';
import { analyze, type FileResult } from '../analyze/analyze.ts';
import { isUrl, type AnalyzeOptions } from '../analyze/options.ts';
import { filesTable, findingsTable, footer, rowOf, type Row } from '../analyze/table.ts';
import { progressBar } from '../terminal/progress.ts';
import { siteOptions } from './site.ts';

async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, 'drain');
}

export async function analyzeCommand(
  paths: string[],
  { json, ...options }: AnalyzeOptions & { json?: boolean },
): Promise<void> {
  const site = await siteOptions({ withArchive: paths.some(isUrl) });
  const rows: Row[] = [];
  let last: FileResult | undefined;
  let progress: ReturnType<typeof progressBar> | undefined;
  const onStart = (total: number): void => {
    // Lines of JSON on a terminal show the progress themselves.
    if (!json || !process.stdout.isTTY) progress = progressBar(total);
  };
  try {
    for await (last of analyze(paths, { ...site, ...options, onStart })) {
      if (last.status === 'failed') process.exitCode = 1;
      if (json) await print(JSON.stringify(last));
      else rows.push(rowOf(last, site.rules));
      progress?.advance();
    }
  } finally {
    progress?.stop();
  }
  if (json) return;
  const details = rows.length === 1 && last?.status === 'analysed' ? [findingsTable(last, site.rules)] : [];
  await print([filesTable(rows), ...details, footer(rows)].join('\n\n'));
}
