import { archiveClient, type Runtime } from '@hilum/runtime';
import { studiesBetween } from './bridges/index.ts';
import { isUid, recordArrivals } from './flow/arrivals.ts';
import { openPostgres } from './ledger/open-ledger.ts';

export interface BackfillCounts {
  found: number;
  queued: number;
}

/** Queues the archive's studies of some days, in the lane that waits for live ones. Those already known are left alone. */
export async function backfill(
  runtime: Runtime,
  range: { from: string; to: string; dryRun?: boolean },
): Promise<BackfillCounts> {
  const archive = archiveClient(runtime.settings, { retries: 5 });
  runtime.onStop('archive', () => archive.close());
  const ledger = range.dryRun ? undefined : await openPostgres(runtime);
  const counts = { found: 0, queued: 0 };
  for await (const { day, studyUids } of studiesBetween(archive, range.from, range.to)) {
    if (day.endsWith('-01')) runtime.log.info({ day, ...counts }, 'Searching the archive');
    counts.found += studyUids.length;
    counts.queued +=
      (await ledger?.use((session) => recordArrivals(session, studyUids.filter(isUid), 'backfill'))) ?? 0;
  }
  return counts;
}
