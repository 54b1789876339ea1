import type { ImageAnalysed, ImageRef, ImageRequested, Lane } from '@hilum/core';
import { counter, type Bus } from '@hilum/runtime';
import type { Context } from '../context.ts';
import type { Session } from '../ledger/ledger.ts';
import type { ImageRecord } from '../ledger/tables.ts';
import { imageTallies } from '../monitoring/tallies.ts';
import { NO_SETBACKS, setBack } from './setbacks.ts';
import { changeStudy, reopen, type Change } from './study-change.ts';
import { isNoRadiograph } from './study-listing.ts';

const TOPIC_OF = { live: 'image-requested', backfill: 'image-backfill' } as const;
/** A thread that died may have died of another image, but one that keeps dying is not worth days. */
const INTERNAL_ERROR_TRIES = 3;

type Job = ImageRef & Pick<ImageRecord, 'attempt' | 'createdAt' | 'silences'>;

async function withWorkers(session: Session, lane: Lane): Promise<number> {
  const sql = 'SELECT count(*) AS count FROM images WHERE lane = ? AND "dueAt" > ? AND silences > 0';
  return (await session.rows<{ count: number }>(sql, [lane, session.now()]))[0]!.count;
}

/** Each silence doubles the wait, up to eight times, so that stopped workers come back to few repeats. */
function claimJobs(session: Session, lane: Lane, most: number, resendAfter: number): Promise<Job[]> {
  return session.claim<Job>(
    {
      table: 'images',
      key: '"studyUid", "sopInstanceUid"',
      choose: 'WHERE lane = ? AND "dueAt" <= ? ORDER BY "dueAt" LIMIT ?',
      set: `attempt = attempt + 1, silences = silences + 1,
        "dueAt" = ? + CAST(? AS bigint) * (1 << CASE WHEN silences > 3 THEN 3 ELSE silences END)`,
      give: '"studyUid", "seriesUid", "sopInstanceUid", attempt, "createdAt", silences',
    },
    [lane, session.now(), most, session.now(), resendAfter],
  );
}

/** Another patient's image is taken up again only once a listing shows that the archive has put it right. */
export function mayRetry({ status, silences, reason }: ImageRecord): boolean {
  const withWorker = status === 'pending' && silences > 0;
  return status !== 'analysed' && !withWorker && !isNoRadiograph(reason) && reason?.code !== 'other-patient';
}

export function sendAgain(image: ImageRecord, now: number): void {
  const fresh = { status: 'pending', reason: null, finishedAt: null, dueAt: now, retriedAfter: image.attempt };
  Object.assign(image, NO_SETBACKS, fresh);
}

/** Sends jobs from the ledger to the workers, and records their replies. */
export class Jobs {
  /** More is due than the workers have room for, so each reply frees a place. */
  private waitingForRoom = false;

  constructor(
    private readonly context: Context,
    private readonly bus: Bus,
  ) {}

  /** For a bus that forgets what it held when the process ended. */
  async resendAll(): Promise<void> {
    await this.context.ledger.rows('UPDATE images SET "dueAt" = "createdAt", silences = 0 WHERE "dueAt" IS NOT NULL');
  }

  start(): void {
    const { runtime, ledger, bells } = this.context;
    const { liveWindow, backfillWindow, resendAfter } = runtime.settings;
    bells.jobs.drive(runtime, 'jobs', async () => {
      const { lane, room, jobs } = await ledger.use(async (session) => {
        const claim = async (lane: Lane, room: number): Promise<{ lane: Lane; room: number; jobs: Job[] }> => ({
          lane,
          room,
          jobs: room > 0 ? await claimJobs(session, lane, room, resendAfter) : [],
        });
        const busy = await withWorkers(session, 'live');
        const live = await claim('live', liveWindow - busy);
        if (busy > 0 || live.jobs.length > 0) return live;
        return claim('backfill', backfillWindow - (await withWorkers(session, 'backfill')));
      });
      this.waitingForRoom = jobs.length >= room;
      if (jobs.length > 0) await this.send(lane, jobs);
      return false;
    });
  }

  async record(reply: ImageAnalysed): Promise<void> {
    await changeStudy(this.context, reply.image.studyUid, (change) => {
      const image = change.images.find(({ sopInstanceUid }) => sopInstanceUid === reply.image.sopInstanceUid);
      if (image && this.apply(reply, image, change))
        change.tallies.push(...imageTallies(change.study, image, reply.outcome));
    });
    if (this.waitingForRoom) this.context.bells.jobs.ring();
  }

  private async send(lane: Lane, jobs: Job[]): Promise<void> {
    const { runtime, ledger, bells } = this.context;
    const messages = jobs.map(({ studyUid, seriesUid, sopInstanceUid, attempt, createdAt }) => ({
      topic: TOPIC_OF[lane],
      key: sopInstanceUid,
      event: {
        version: 1,
        image: { studyUid, seriesUid, sopInstanceUid },
        createdAt: new Date(createdAt).toISOString(),
        attempt,
        store: !runtime.settings.shadow,
      } satisfies ImageRequested,
    }));
    try {
      await this.bus.publish(messages);
    } catch (error) {
      for (const { studyUid, sopInstanceUid, attempt } of jobs) {
        await ledger.rows(
          `UPDATE images SET "dueAt" = "createdAt", silences = 0
           WHERE "studyUid" = ? AND "sopInstanceUid" = ? AND attempt = ? AND "dueAt" IS NOT NULL`,
          [studyUid, sopInstanceUid, attempt],
        );
      }
      throw error;
    }
    const sent = counter(runtime, 'hilum_jobs_sent_total', 'Images sent to the workers', ['lane', 'sending']);
    for (const { attempt } of jobs) sent.inc({ lane, sending: attempt === 1 ? 'first' : 'again' });
    if (lane === 'backfill') bells.backfill.ring();
  }

  /** True if the reply finishes the image. Replies may come twice, late and out of order. */
  private apply({ attempt, outcome }: ImageAnalysed, image: ImageRecord, { study, now }: Change): boolean {
    if (image.status === 'analysed' || image.reason?.code === 'other-patient') return false;
    const finished = { ...NO_SETBACKS, finishedAt: now, dueAt: null, silences: 0, status: outcome.status };
    const { analysis } = outcome;
    // A reader who was quicker than the workers has not seen this alert.
    if (analysis && analysis.priority !== 'routine' && analysis.priority !== image.analysis?.priority) reopen(study);
    image.analysis = analysis ?? image.analysis;
    if (outcome.status === 'analysed') {
      Object.assign(image, finished, { report: outcome.report ?? null, reason: null });
      return true;
    }
    if (image.status !== 'pending' || attempt <= image.retriedAfter) return false;

    const { reason, transient } = outcome;
    const internal = reason.code === 'internal-error' && image.attempt - image.retriedAfter < INTERNAL_ERROR_TRIES;
    if (transient || internal) {
      if (attempt !== image.attempt || image.silences === 0) return false;
      const { retryAt, ...setbacks } = setBack(image, this.context.runtime.settings.giveUpAfter, now);
      Object.assign(image, setbacks, { dueAt: retryAt, silences: 0, reason });
      if (retryAt) return false;
    }
    Object.assign(image, finished, { reason });
    return true;
  }
}
