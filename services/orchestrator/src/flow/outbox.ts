import { randomUUID } from 'node:crypto';
import { comparePriority, messageOf, type StudyTriaged } from '@hilum/core';
import { counter, pause } from '@hilum/runtime';
import { recordAction } from '../access/audit.ts';
import type { Context } from '../context.ts';
import { digestOf } from '../digest.ts';
import type { Session } from '../ledger/ledger.ts';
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

/** Behind every rank of the list, so that results which a receiver keeps refusing or ignoring hold up no others. */
const LAST_RANK = 9;
const REJECTED_LONGEST_MS = 15 * 60_000;

function claimEnd({ runtime, ledger }: Context): number {
  return ledger.now() + 2 * runtime.settings.deliveryTimeout + 1000;
}

/** A critical finding waits for nothing. An urgent one waits for the other images, but not for long, nor through a setback. */
function cannotWait({ study: { priority, reason, announced }, images, now }: Change, patience: number): boolean {
  if (!priority || comparePriority(priority, announced?.priority ?? 'routine') >= 0) return false;
  const waited = images.some(
    ({ analysis, finishedAt }) => analysis?.priority === priority && (finishedAt ?? now) <= now - patience,
  );
  return priority === 'critical' || reason !== null || waited;
}

/** Queues a study's result if it is new. */
export async function queueResult(context: Context, change: Change): Promise<void> {
  const { session, study, images, now } = change;
  const { channels, runtime } = context;
  const { studyUid, state, priority, uncertain, findings, reason, rank } = study;
  if (runtime.settings.shadow || study.lane === 'backfill') return;
  if (state === 'pending' && !cannotWait(change, runtime.settings.resendAfter)) return;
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
  const text = JSON.stringify(event);
  if (revision > 1) {
    // What has not gone yet is replaced, so a receiver never gets an older result after a newer, nor a withdrawn one.
    // It is due once any sending under way must have ended.
    const due = claimEnd(context);
    await session.rows(
      `UPDATE outbox SET revision = ?, rank = ?, event = ?, setbacks = 0,
       "dueAt" = CASE WHEN "dueAt" > ? THEN ? ELSE "dueAt" END WHERE "studyUid" = ?`,
      [revision, rank, text, due, due, studyUid],
    );
  }
  // A RIS can file nothing that the archive has not listed, and expects nothing from us about a CT or a wrist.
  const forRis = images.length > 0 && !(state === 'skipped' && isNoChest(reason));
  const rows = channels
    .filter((channel) => forRis || channel === BUS_CHANNEL)
    .map((channel) => [studyUid, channel, revision, rank, now, now, 0, text]);
  await session.insert(
    'outbox ("studyUid", channel, revision, rank, "queuedAt", "dueAt", setbacks, event)',
    rows,
    'ON CONFLICT DO NOTHING',
  );
}

/** True if the receiver answered. `receiving` says whether it did the time before. */
async function deliver(
  { runtime, ledger }: Context,
  channel: Channel,
  letter: Letter,
  receiving: boolean,
): Promise<boolean> {
  const { studyUid, revision } = letter;
  const outcomes = counter(runtime, 'hilum_deliveries_total', 'Attempts to deliver a result', ['channel', 'outcome']);
  /** Changes the letter, unless a newer result has replaced it, which is then due. */
  const settle = async (session: Session, change: string): Promise<void> => {
    const [row, values] = ['"studyUid" = ? AND channel = ?', [studyUid, channel.name]];
    const [same] = await session.rows(`${change} WHERE ${row} AND revision = ? RETURNING 1`, [...values, revision]);
    if (!same) await session.rows(`UPDATE outbox SET "dueAt" = ? WHERE ${row}`, [ledger.now(), ...values]);
  };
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
    const dueAt = retryTime(setbacks, ledger.now(), rejected ? REJECTED_LONGEST_MS : undefined);
    const rank = rejected || (receiving && setbacks > 1) ? LAST_RANK : 'rank';
    const postpone = `UPDATE outbox SET "dueAt" = ${dueAt}, setbacks = ${setbacks}, rank = ${rank}`;
    await ledger.use((session) => settle(session, postpone));
    return rejected;
  }
  outcomes.inc({ channel: channel.name, outcome: 'delivered' });
  await ledger.use(async (session) => {
    if (channel.name !== BUS_CHANNEL)
      await recordAction(session, { action: 'delivered', studyUid, detail: channel.name });
    await settle(session, 'DELETE FROM outbox');
  });
  return true;
}

/** Delivers a channel's results, the most urgent first, until each is acknowledged. */
export function startDeliveries(context: Context, channel: Channel): void {
  const { runtime, ledger, bells } = context;
  const atOnce = channel.atOnce ?? (channel.name === BUS_CHANNEL ? 32 : 4);
  let receiving = false;
  bells.outbox.drive(runtime, `${channel.name} deliveries`, async (signal) => {
    const letters = await ledger.use((session) =>
      session.claim<Letter>(
        {
          table: 'outbox',
          key: '"studyUid", channel',
          // After a silence, the least tried result tells a receiver that is down from one that ignores some.
          choose: `WHERE channel = ? AND "dueAt" <= ? ORDER BY ${receiving ? '' : 'setbacks,'} rank, "dueAt" LIMIT ?`,
          set: '"dueAt" = ?',
          give: '"studyUid", revision, setbacks, event',
        },
        [channel.name, ledger.now(), atOnce, claimEnd(context)],
      ),
    );
    if (letters.length === 0) return false;
    const answered = await Promise.all(letters.map((letter) => deliver(context, channel, letter, receiving)));
    receiving = answered.includes(true);
    if (!receiving) await pause(1000, signal);
    return letters.length === atOnce;
  });
}
