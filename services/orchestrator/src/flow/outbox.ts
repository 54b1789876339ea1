import { randomUUID } from 'node:crypto';
import { messageOf, type StudyTriaged } from '@hilum/core';
import { counter, pause } from '@hilum/runtime';
import { recordAction } from '../access/audit.ts';
import type { Context } from '../context.ts';
import { digestOf } from '../digest.ts';
import { retryTime } from './setbacks.ts';
import type { Change } from './study-change.ts';
import { isNoChest } from './summary.ts';

export const BUS_CHANNEL = 'kafka';

export interface Channel {
  name: string;
  atOnce?: number;
  /** Resolves once the receiver has acknowledged the event. */
  send: (event: StudyTriaged) => Promise<void>;
}

interface Letter {
  studyUid: string;
  revision: number;
  setbacks: number;
  event: string;
}

/** A result that has not gone yet is replaced, so a receiver never gets an older one after a newer. */
const REPLACE = `ON CONFLICT ("studyUid", channel)
  DO UPDATE SET revision = excluded.revision, rank = excluded.rank, event = excluded.event`;

/** Queues a study's result if it is new. A critical finding does not wait for the study's other images. */
export async function queueResult(
  { channels, runtime }: Context,
  { session, study, images, now }: Change,
): Promise<void> {
  const { studyUid, state, priority, uncertain, findings, reason, rank } = study;
  if (runtime.settings.shadow || study.lane === 'backfill') return;
  if (state === 'pending' && (priority !== 'critical' || study.announced?.priority === 'critical')) return;
  const reports = images.flatMap(({ report }) => report ?? []);
  const { patient: { id, issuer } = {}, accessionNumber } = study.details ?? {};
  // A study that the archive has moved to another patient or order has had no result under that one.
  const filing = [id, issuer, accessionNumber];
  const digest = digestOf(state, priority, uncertain, findings, reason?.code, reports, filing);
  if (digest === study.announced?.digest) return;

  const revision = (study.announced?.revision ?? 0) + 1;
  const event: StudyTriaged = {
    version: 1,
    id: randomUUID(),
    revision,
    studyUid,
    patient: {},
    ...study.details,
    state,
    priority: priority ?? undefined,
    uncertain,
    findings,
    reason: reason ?? undefined,
    pack: images.findLast(({ analysis }) => analysis)?.analysis?.pack,
    reports,
    arrivedAt: new Date(study.arrivedAt).toISOString(),
    triagedAt: new Date(now).toISOString(),
  };
  study.announced = { revision, priority, digest };
  // A RIS can file nothing that the archive has not listed, and expects nothing from us about a CT or a wrist.
  const forRis = images.length > 0 && !(state === 'skipped' && isNoChest(reason));
  const rows = channels
    .filter((channel) => forRis || channel === BUS_CHANNEL)
    .map((channel) => [studyUid, channel, revision, rank, now, now, 0, JSON.stringify(event)]);
  await session.insert(
    'outbox ("studyUid", channel, revision, rank, "queuedAt", "dueAt", setbacks, event)',
    rows,
    REPLACE,
  );
}

async function deliver({ runtime, ledger }: Context, channel: Channel, letter: Letter): Promise<boolean> {
  const { studyUid, revision } = letter;
  const outcomes = counter(runtime, 'hilum_deliveries_total', 'Attempts to deliver a result', ['channel', 'outcome']);
  const row = '"studyUid" = ? AND channel = ?';
  const postpone = `UPDATE outbox SET "dueAt" = ?, setbacks = ? WHERE ${row}`;
  try {
    await channel.send(JSON.parse(letter.event) as StudyTriaged);
  } catch (error) {
    const setbacks = letter.setbacks + 1;
    const rejected = (error as { rejected?: boolean }).rejected === true;
    outcomes.inc({ channel: channel.name, outcome: rejected ? 'rejected' : 'failed' });
    runtime.log.warn(
      { channel: channel.name, studyUid, setbacks, cause: messageOf(error) },
      'A delivery will be tried again',
    );
    await ledger.rows(postpone, [retryTime(setbacks, Date.now()), setbacks, studyUid, channel.name]);
    return rejected;
  }
  outcomes.inc({ channel: channel.name, outcome: 'delivered' });
  await ledger.use(async (session) => {
    if (channel.name !== BUS_CHANNEL)
      await recordAction(session, { action: 'delivered', studyUid, detail: channel.name });
    const values = [studyUid, channel.name];
    const gone = await session.rows(`DELETE FROM outbox WHERE ${row} AND revision = ? RETURNING rank`, [
      ...values,
      revision,
    ]);
    if (gone.length === 0) await session.rows(postpone, [Date.now(), 0, ...values]);
  });
  return true;
}

/** Delivers a channel's results, the most urgent first, until each is acknowledged. */
export function startDeliveries(context: Context, channel: Channel): void {
  const { runtime, ledger, bells } = context;
  const atOnce = channel.atOnce ?? (channel.name === BUS_CHANNEL ? 32 : 4);
  const claimMs = 2 * runtime.settings.deliveryTimeout + 1000;
  bells.outbox.drive(runtime, `${channel.name} deliveries`, async (signal) => {
    const letters = await ledger.use((session) =>
      session.claim<Letter>(
        {
          table: 'outbox',
          key: '"studyUid", channel',
          choose: 'WHERE channel = ? AND "dueAt" <= ? ORDER BY rank, "dueAt" LIMIT ?',
          set: '"dueAt" = ?',
          give: '"studyUid", revision, setbacks, event',
        },
        [channel.name, Date.now(), atOnce, Date.now() + claimMs],
      ),
    );
    const answered = await Promise.all(letters.map((letter) => deliver(context, channel, letter)));
    if (letters.length > 0 && !answered.includes(true)) await pause(1000, signal);
    return letters.length === atOnce;
  });
}
