import { UsageError } from '@hilum/core';
import { backfill } from '@hilum/orchestrator';
import { createRuntime, loadSettings } from '@hilum/runtime';
import * as z from 'zod';

/** As DICOM writes a date, or ISO 8601. Any other order of day and month is ambiguous. */
function dayOf(option: string, text: string): string {
  const day = text.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3');
  if (!z.iso.date().safeParse(day).success) throw new UsageError(`${option} must be a date, as YYYY-MM-DD.`);
  return day;
}

/** By this machine's clock, since a study's date is in the site's own time. */
function yesterday(): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - 1)).toISOString().slice(0, 10);
}

export async function backfillCommand(options: { from: string; to?: string; dryRun?: boolean }): Promise<void> {
  const [from, to] = [dayOf('--from', options.from), dayOf('--to', options.to ?? yesterday())];
  if (to > yesterday() || from > yesterday()) {
    throw new UsageError("The range must end before today: back-fill would keep today's studies off the reading list.");
  }
  if (from > to) throw new UsageError('--from must not be later than --to.');
  const runtime = createRuntime('backfill', loadSettings());
  try {
    const { found, queued } = await backfill(runtime, { from, to, dryRun: options.dryRun });
    const outcome = options.dryRun ? '' : ` Queued: ${queued}. Already known: ${found - queued}.`;
    process.stdout.write(`Studies from ${from} to ${to}: ${found}.${outcome}\n`);
  } finally {
    await runtime.stop();
  }
}
