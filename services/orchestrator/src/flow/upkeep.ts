import { rankOf } from '@hilum/core';
import { pause, repeat } from '@hilum/runtime';
import { recordAction } from '../access/audit.ts';
import type { Context } from '../context.ts';
import { markRead } from '../studies/actions.ts';
import { changeStudy } from './study-change.ts';

const BATCH = 500;

/** Deletes whatever else is kept of a study. */
export type Forget = (studyUid: string) => Promise<void>;

/** Lifts the unread studies that have waited past the cap. */
export async function liftOverdue({ ledger, runtime, bells }: Context): Promise<boolean> {
  const lifted = (priority: 'critical' | 'urgent' | 'routine'): number =>
    rankOf({ state: 'triaged', priority, uncertain: false, overdue: true });
  const rows = await ledger.use((session) =>
    session.claim(
      {
        table: 'studies',
        key: '"studyUid"',
        choose: `WHERE unread AND rank IN (0, 2, 3, 4, 5) AND "arrivedAt" <= ? AND NOT overdue LIMIT ${BATCH}`,
        set: `overdue = true, revision = revision + 1, "changedAt" = ?, rank = CASE priority
          WHEN 'critical' THEN ${lifted('critical')} WHEN 'urgent' THEN ${lifted('urgent')} ELSE ${lifted('routine')} END`,
        give: 'rank',
      },
      [ledger.now() - runtime.settings.waitCap, ledger.now()],
    ),
  );
  if (rows.length > 0) bells.worklist.ring();
  return rows.length === BATCH;
}

/** An urgent result that waits for an image of which nothing is heard has no other change to send it on. */
async function releaseUrgent(context: Context): Promise<boolean> {
  const waiting = await context.ledger.rows<{ studyUid: string }>(
    `SELECT DISTINCT "studyUid" FROM images JOIN studies USING ("studyUid")
     WHERE images.lane = 'live' AND "dueAt" IS NOT NULL AND priority = 'urgent' AND coalesce(announced, '') NOT LIKE '%"urgent"%'`,
  );
  for (const { studyUid } of waiting) await changeStudy(context, studyUid, () => undefined);
  return false;
}

/** For a site that reports in another system. */
export async function assumeRead(context: Context): Promise<boolean> {
  const { assumeReadAfter } = context.runtime.settings;
  if (assumeReadAfter === undefined) return false;
  const limit = context.ledger.now() - assumeReadAfter;
  const old = await context.ledger.rows<{ studyUid: string }>(
    `SELECT "studyUid" FROM studies WHERE unread AND rank IN (0, 1, 2, 3, 4, 5) AND "arrivedAt" < ?
     AND state <> 'pending' AND "changedAt" < ? LIMIT ${BATCH}`,
    [limit, limit],
  );
  for (const { studyUid } of old) {
    await changeStudy(context, studyUid, async (change) => {
      if (change.study.changedAt < limit) await markRead(change, undefined, true);
    });
  }
  return old.length === BATCH;
}

/** Deletes the studies whose last image has passed the retention, but none with work, a reading or a delivery to come. */
export async function forgetStudies({ ledger, runtime, channels }: Context, forget?: Forget): Promise<boolean> {
  const { retention, shadow } = runtime.settings;
  if (retention === undefined) return false;
  // A result waits in vain for a channel that has been removed.
  const inUse = ['', ...(shadow ? [] : channels)];
  const finished = `"arrivedAt" < ? AND NOT unread AND state <> 'pending' AND "listAt" IS NULL
    AND NOT EXISTS (SELECT 1 FROM images WHERE images."studyUid" = studies."studyUid" AND "createdAt" >= ?)
    AND NOT EXISTS (
      SELECT 1 FROM outbox WHERE outbox."studyUid" = studies."studyUid" AND channel IN (${inUse.map(() => '?').join()}))`;
  const limit = ledger.now() - retention;
  const limits = [limit, limit, ...inUse];
  const old = await ledger.rows<{ studyUid: string }>(
    `SELECT "studyUid" FROM studies WHERE ${finished} LIMIT ${BATCH}`,
    limits,
  );
  const stillDue = `FROM studies WHERE "studyUid" = ? AND ${finished}`;
  for (const { studyUid } of old) {
    const values = [studyUid, ...limits];
    // It may have gained an image while those before it were deleted.
    if ((await ledger.rows(`SELECT 1 ${stillDue}`, values)).length === 0) continue;
    await forget?.(studyUid);
    await ledger.transaction(async (session) => {
      const [gone] = await session.rows(`DELETE ${stillDue} RETURNING 1`, values);
      if (gone) await recordAction(session, { action: 'deleted', studyUid, detail: 'retention' });
    });
  }
  if (old.length > 0) await ledger.scrub();
  if (old.length === BATCH) return true;
  const [kept] = await ledger.rows(`SELECT 1 FROM studies WHERE unread AND "arrivedAt" < ? LIMIT 1`, [limit]);
  if (kept) runtime.log.warn('Unread studies are kept past the retention. Read them, or set HILUM_ASSUME_READ_AFTER');
  return false;
}

async function forgetAccess({ ledger, runtime }: Context): Promise<boolean> {
  const { auditRetention } = runtime.settings;
  await ledger.rows('DELETE FROM sessions WHERE "expiresAt" < ?', [ledger.now()]);
  if (auditRetention === undefined) return false;
  const sql = `DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE at < ? LIMIT ${BATCH}) RETURNING 1`;
  return (await ledger.rows(sql, [ledger.now() - auditRetention])).length === BATCH;
}

export function startUpkeep(context: Context, forget?: Forget): void {
  const { runtime } = context;
  const { waitCap, resendAfter, shadow, retention = Infinity, assumeReadAfter = Infinity } = runtime.settings;
  const inBatches = (name: string, everyMs: number, batch: (context: Context) => Promise<boolean>): void => {
    repeat(runtime, name, everyMs, async (signal) => {
      // SQLite never yields to the event loop by itself.
      while ((await batch(context)) && (await pause(10, signal)));
    });
  };
  inBatches('waiting-time cap', Math.min(15_000, waitCap / 4), liftOverdue);
  if (!shadow) inBatches('urgent results', Math.min(15_000, resendAfter / 4), releaseUrgent);
  inBatches('assumed reading', Math.min(600_000, assumeReadAfter / 4), assumeRead);
  inBatches('retention', Math.min(600_000, retention / 4), () => forgetStudies(context, forget));
  inBatches('audit retention', 600_000, forgetAccess);
}
