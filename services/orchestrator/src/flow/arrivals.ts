import { rankOf, uidSchema, type Lane } from '@hilum/core';
import type { Session } from '../ledger/ledger.ts';

const INTO = 'studies ("studyUid", lane, unread, revision, rank, "changedAt", "arrivedAt", "listAt")';
const FIRST_RANK = rankOf({ state: 'pending', uncertain: false, overdue: false });

/** Our own report cannot have announced a study that was never listed, so a live announcement takes it over. */
const TAKEN_OVER = `studies.lane = 'backfill' AND studies.details IS NULL`;

/** A listing under way keeps its claim: it sees `arrivals` rise, and is followed by another. */
const AGAIN = `ON CONFLICT ("studyUid") DO UPDATE SET
  arrivals = studies.arrivals + 1,
  "listAt" = CASE
    WHEN studies.lane = 'backfill' THEN 0
    WHEN studies."listAt" IS NULL OR studies.setbacks > 0 THEN excluded."listAt"
    ELSE studies."listAt" END,
  lane = CASE WHEN ${TAKEN_OVER} THEN 'live' ELSE studies.lane END,
  "arrivedAt" = CASE WHEN ${TAKEN_OVER} THEN excluded."arrivedAt" ELSE studies."arrivedAt" END,
  unread = studies.unread OR (${TAKEN_OVER})`;

/** Records that studies are new or have changed. Returns how many rows that touched. */
export async function recordArrivals(session: Session, studyUids: readonly string[], lane: Lane): Promise<number> {
  const now = session.now();
  // Sorted, so that two orchestrators lock rows in the same order.
  const rows = [...new Set(studyUids)]
    .sort()
    .map((studyUid) => [studyUid, lane, Number(lane === 'live'), 1, FIRST_RANK, now, now, now]);
  const conflict = lane === 'live' ? AGAIN : 'ON CONFLICT DO NOTHING';
  return (await session.insert(INTO, rows, `${conflict} RETURNING lane`)).length;
}

export function isUid(text: string): boolean {
  return uidSchema.safeParse(text).success;
}
