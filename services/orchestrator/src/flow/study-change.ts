import { isDeepStrictEqual } from 'node:util';
import { rankOf } from '@hilum/core';
import { counter, histogram } from '@hilum/runtime';
import type { Context } from '../context.ts';
import type { Session } from '../ledger/ledger.ts';
import { Images, Studies, type ImageRecord, type StudyRecord } from '../ledger/tables.ts';
import { addTallies, studyTallies, type Tally } from '../monitoring/tallies.ts';
import { rowOf } from '../worklist/row.ts';
import { findingTerm, indexForSearch } from '../worklist/search-terms.ts';
import { queueResult } from './outbox.ts';
import { summaryOf } from './summary.ts';

/** A study and its images, locked. Changes to their fields, and any tallies, are saved afterwards. */
export interface Change {
  session: Session;
  study: StudyRecord;
  images: ImageRecord[];
  tallies: Tally[];
  now: number;
}

export function reopen(study: StudyRecord): void {
  Object.assign(study, { unread: study.lane === 'live', readAt: null, readBy: null });
}

function difference<T extends object>(before: T, after: T): Partial<T> | undefined {
  const entries = Object.entries(after).filter(([name, value]) => !isDeepStrictEqual(before[name as keyof T], value));
  return entries.length > 0 ? (Object.fromEntries(entries) as Partial<T>) : undefined;
}

function observe(
  { runtime }: Context,
  { studyUid, lane, state, priority, reason, arrivedAt, triagedAt }: StudyRecord,
): void {
  const labels = { lane, state, priority: priority ?? 'none' };
  counter(runtime, 'hilum_studies_total', 'Studies, by how each first ended', ['lane', 'state', 'priority']).inc(
    labels,
  );
  if (lane === 'live') {
    const turnaround = histogram(runtime, 'hilum_turnaround_seconds', 'From the arrival of a live study to its result');
    turnaround.observe((triagedAt! - arrivedAt) / 1000);
  }
  runtime.log.info({ studyUid, ...labels, reason: reason?.code }, 'A study is finished');
}

/**
 * The one way in which a study changes. Its place on the list, its tallies and the result to deliver are all committed
 * with the change that causes them. Undefined for a study that is not in the ledger.
 */
export async function changeStudy(
  context: Context,
  studyUid: string,
  work: (change: Change) => Promise<void> | void,
): Promise<StudyRecord | undefined> {
  const changed = await context.ledger.transaction(async (session) => {
    const before = await session.lockStudy(studyUid);
    if (!before) return undefined;
    const { manager } = session;
    const order = { createdAt: 'ASC', sopInstanceUid: 'ASC' } as const;
    const known = await manager.find(Images, { where: { studyUid }, order });
    const study = { ...before };
    const change: Change = {
      session,
      study,
      images: known.map((image) => ({ ...image })),
      tallies: [],
      now: session.now(),
    };
    const { images, tallies, now } = change;
    await work(change);

    for (const [index, image] of known.entries()) {
      const fields = difference(image, images[index]!);
      if (fields) await manager.update(Images, { studyUid, sopInstanceUid: image.sopInstanceUid }, fields);
    }
    Object.assign(study, summaryOf(study, images, context.rules));
    study.rank = rankOf(study);
    study.findingKeys = study.findings.map(({ name }) => findingTerm(name)).join('');
    if (study.state !== 'pending' && study.triagedAt === null) {
      study.triagedAt = now;
      tallies.push(...studyTallies(study, images));
    }
    await indexForSearch(session, before, study);
    await queueResult(context, change);
    if (!isDeepStrictEqual(rowOf(before), rowOf(study)) || images.length > known.length) {
      study.revision++;
      study.changedAt = session.now();
    }
    const fields = difference(before, study);
    if (fields) await manager.update(Studies, { studyUid }, fields);
    // Last, since every study of the day waits for these rows.
    await addTallies(session, tallies);
    return { before, study };
  });
  if (!changed) return undefined;

  const { before, study } = changed;
  if (study.revision !== before.revision) context.bells.worklist.ring();
  if (study.announced !== before.announced) context.bells.outbox.ring();
  if (study.triagedAt !== before.triagedAt) observe(context, study);
  return study;
}
