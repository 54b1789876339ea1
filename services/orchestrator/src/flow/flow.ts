import { imageAnalysedSchema, studyArrivedSchema, type ImageRef } from '@hilum/core';
import type { DicomWebClient } from '@hilum/dicom';
import { gauge, repeat, type Bus } from '@hilum/runtime';
import type { Bridge } from '../bridges/index.ts';
import type { Context } from '../context.ts';
import { Cursors } from '../ledger/tables.ts';
import { isUid, recordArrivals } from './arrivals.ts';
import { Jobs, sendAgain } from './jobs.ts';
import { startLister } from './lister.ts';
import { startDeliveries, type Channel } from './outbox.ts';
import { changeStudy } from './study-change.ts';
import { startUpkeep, type Forget } from './upkeep.ts';

export interface Connections {
  bus: Bus;
  /** The bus keeps nothing across a restart. */
  volatile?: boolean;
  archive: DicomWebClient;
  channels: readonly Channel[];
  bridges?: readonly Bridge[];
  forget?: Forget;
}

/** Once this resolves, the studies are safe in the ledger. */
export async function announce({ ledger, bells, runtime }: Context, studyUids: readonly string[]): Promise<void> {
  const valid = studyUids.filter(isUid);
  if (valid.length < studyUids.length) {
    runtime.log.error(
      { studies: studyUids.length - valid.length },
      'The archive announced studies without a valid UID',
    );
  }
  if (valid.length === 0) return;
  await ledger.use((session) => recordArrivals(session, valid, 'live'));
  bells.listing.ring();
  bells.worklist.ring();
}

/** For an archive that says which file it has written. It may be the whole of one that was refused as cut short. */
export async function announceImage(context: Context, { studyUid, sopInstanceUid }: ImageRef): Promise<void> {
  const refused = await context.ledger.rows(
    `SELECT 1 FROM images WHERE "studyUid" = ? AND "sopInstanceUid" = ? AND status IN ('failed', 'skipped')`,
    [studyUid, sopInstanceUid],
  );
  if (refused.length > 0) {
    await changeStudy(context, studyUid, ({ images, now }) => {
      for (const image of images)
        if (image.sopInstanceUid === sopInstanceUid && image.status !== 'analysed') sendAgain(image, now);
    });
  }
  await announce(context, [studyUid]);
}

/** Every orchestrator follows the same cursor. Where two overlap, a study is merely announced twice. */
function follow(context: Context, bridge: Bridge): void {
  const { ledger, runtime } = context;
  const { name } = bridge;
  const up = gauge(runtime, 'hilum_bridge_up', "Whether the bridge's last look at the archive worked", ['bridge']);
  const catchUp = async (signal: AbortSignal): Promise<void> => {
    for (let more = true; more && !signal.aborted;) {
      const stored = await ledger.use(({ manager }) => manager.findOneBy(Cursors, { name }));
      const page = await bridge.poll(stored?.value);
      await announce(context, page.studyUids);
      if (page.cursor !== stored?.value) {
        // Of two first looks, the later would pass over what came between them.
        const conflict = `ON CONFLICT (name) DO ${stored ? 'UPDATE SET value = excluded.value' : 'NOTHING'}`;
        await ledger.use((session) => session.insert('cursors (name, value)', [[name, page.cursor]], conflict));
      }
      up.set({ bridge: name }, 1);
      more = page.more;
    }
  };
  repeat(runtime, `${name} bridge`, bridge.intervalMs, (signal) =>
    catchUp(signal).catch((error: unknown) => {
      up.set({ bridge: name }, 0);
      throw error;
    }),
  );
}

/** Parts stop in the opposite order: first what brings work in, last what sends it out. */
export async function startFlow(context: Context, connections: Connections): Promise<void> {
  const { bus, archive, channels, bridges = [] } = connections;
  const { runtime } = context;
  const jobs = new Jobs(context, bus);
  if (connections.volatile) {
    await jobs.resendAll();
    await context.ledger.rows('UPDATE studies SET "listAt" = "arrivedAt" WHERE "listAt" IS NOT NULL');
    await context.ledger.rows('UPDATE outbox SET "dueAt" = "queuedAt"');
  }
  if (!runtime.settings.shadow) for (const channel of channels) startDeliveries(context, channel);
  const replies = await bus.subscribe({
    group: 'orchestrator-replies',
    topics: ['image-analysed'],
    schema: imageAnalysedSchema,
    concurrency: 4,
    handle: (reply) => jobs.record(reply),
  });
  runtime.onStop('replies', replies.stop);
  jobs.start();
  startLister(context, archive, 'live');
  startLister(context, archive, 'backfill');
  startUpkeep(context, connections.forget);
  const arrivals = await bus.subscribe({
    group: 'orchestrator-arrivals',
    topics: ['study-arrived'],
    schema: studyArrivedSchema,
    concurrency: 4,
    handle: ({ studyUid }) => announce(context, [studyUid]),
  });
  runtime.onStop('arrivals', arrivals.stop);
  for (const bridge of bridges) follow(context, bridge);
}
