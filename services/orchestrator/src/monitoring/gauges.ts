import { PRIORITIES } from '@hilum/core';
import { gauge, repeat } from '@hilum/runtime';
import type { Context } from '../context.ts';
import { countUnread } from '../worklist/queries.ts';
import { driftOf } from './figures.ts';

const DRIFT_DAYS = 7;

interface Backlog {
  part: string;
  count: number;
  oldest: number;
}

/** Metrics that describe the ledger, so every orchestrator gives the same values. */
export function startGauges({ runtime, ledger, channels }: Context): void {
  const backlog = (name: string, what: string, label: string, parts: readonly string[], sql: string): void => {
    const size = gauge(runtime, `hilum_${name}`, what, [label]);
    const age = gauge(runtime, `hilum_${name}_oldest_seconds`, `${what}: the longest wait`, [label]);
    repeat(runtime, `${name} metrics`, 10_000, async () => {
      const rows = await ledger.rows<Backlog>(sql);
      size.reset();
      age.reset();
      // Results may still wait for a channel that has been removed.
      for (const part of new Set([...parts, ...rows.map((row) => row.part)])) {
        const row = rows.find((each) => each.part === part);
        size.set({ [label]: part }, row?.count ?? 0);
        age.set({ [label]: part }, row ? (ledger.now() - row.oldest) / 1000 : 0);
      }
    });
  };
  backlog(
    'pending_studies',
    'Studies without a result',
    'lane',
    ['live', 'backfill'],
    `SELECT lane AS part, count(*) AS count, min("arrivedAt") AS oldest FROM studies WHERE state = 'pending' GROUP BY 1`,
  );
  backlog(
    'outbox_results',
    'Results not yet delivered',
    'channel',
    channels,
    'SELECT channel AS part, count(*) AS count, min("queuedAt") AS oldest FROM outbox GROUP BY 1',
  );

  const unread = gauge(runtime, 'hilum_unread_studies', 'Unread studies that have a priority', ['priority']);
  const overdue = gauge(runtime, 'hilum_overdue_studies', 'Unread studies that have waited past the cap');
  repeat(runtime, 'worklist metrics', 30_000, async () => {
    const counts = await countUnread(ledger);
    for (const priority of PRIORITIES) unread.set({ priority }, counts.priority[priority]);
    overdue.set(counts.overdue);
  });

  const help = `Population stability index against the pack's reference, over ${DRIFT_DAYS} days`;
  const drift = gauge(runtime, 'hilum_drift_index', help, ['device', 'finding', 'measure']);
  repeat(runtime, 'drift metrics', 60_000, async () => {
    const rows = await driftOf(ledger, { days: DRIFT_DAYS });
    drift.reset();
    for (const { device, finding, measure, index } of rows) {
      if (index !== undefined) drift.set({ device, finding, measure }, index);
    }
  });
}
