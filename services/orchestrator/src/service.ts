import { createServer } from 'node:http';
import type { ImageRef, Reason } from '@hilum/core';
import type { DicomWebClient, DicomWebOptions } from '@hilum/dicom';
import { archiveClient, archiveOptions, listen, openKafkaBus, required, type Bus, type Runtime } from '@hilum/runtime';
import type { EmbeddedArchive } from './api/embedded-archive.ts';
import { createApi, type ApiOptions } from './api/server.ts';
import { bridgesOf } from './bridges/index.ts';
import { Context } from './context.ts';
import { sendersOf } from './deliveries/index.ts';
import { announceImage, startFlow } from './flow/flow.ts';
import { BUS_CHANNEL, type Channel } from './flow/outbox.ts';
import { clearRefusedFile, listRefusedFile } from './flow/refused-files.ts';
import type { Forget } from './flow/upkeep.ts';
import type { Ledger } from './ledger/ledger.ts';
import { openPostgres, openSqlite } from './ledger/open-ledger.ts';
import { startGauges } from './monitoring/gauges.ts';

const DEFAULT_PORT = 8080;

export interface EmbeddedParts {
  /** The path of the SQLite file. */
  database: string;
  viewer: string;
  bus: Bus;
  archive: EmbeddedArchive;
  clientOf: (options: DicomWebOptions) => DicomWebClient;
  forget: Forget;
}

export interface Embedded {
  url: string;
  /** Reaches the embedded archive as a site's archive is reached. */
  client: DicomWebClient;
  announce: (image: ImageRef) => Promise<void>;
  listRefused: (path: string, reason: Reason) => Promise<void>;
  clearRefused: (path: string) => Promise<void>;
}

function openSenders(runtime: Runtime): Channel[] {
  const senders = sendersOf(runtime.settings);
  for (const sender of senders) runtime.onStop(sender.name, () => sender.close());
  return senders;
}

function closing(runtime: Runtime, client: DicomWebClient): DicomWebClient {
  runtime.onStop('archive', () => client.close());
  return client;
}

async function serve(
  runtime: Runtime,
  ledger: Ledger,
  channels: Channel[],
  options: ApiOptions,
): Promise<{ context: Context; url: string }> {
  const context = new Context(
    runtime,
    ledger,
    channels.map(({ name }) => name),
  );
  runtime.probes.ready('database', () => ledger.rows('SELECT 1'));
  const closed = new AbortController();
  // A token lists its holder's groups, and a few hundred outgrow Node's 16 kB.
  const server = createServer({ maxHeaderSize: 2 ** 16 }, await createApi(context, options, closed.signal));
  // Longer than a proxy keeps an idle connection, so that it never reuses one as we close it.
  server.keepAliveTimeout = 75_000;
  const url = await listen(runtime, server, DEFAULT_PORT);
  runtime.onStop('live update streams', () => {
    closed.abort();
  });
  startGauges(context);
  runtime.log.info({ url, shadow: runtime.settings.shadow, channels: context.channels }, 'Listening');
  return { context, url };
}

/** The hospital set-up: PostgreSQL, Kafka and the site's archive. */
export async function startOrchestrator(runtime: Runtime, viewer: string): Promise<void> {
  const { settings } = runtime;
  for (const name of ['databaseUrl', 'kafkaBrokers'] as const) required(settings, name);
  const archive = closing(runtime, archiveClient(settings));
  const bridges = bridgesOf(settings, archive);
  const senders = openSenders(runtime);
  const ledger = await openPostgres(runtime);
  const bus = await openKafkaBus(runtime);
  const topic: Channel = {
    name: BUS_CHANNEL,
    send: (event) => bus.publish([{ topic: 'study-triaged', key: event.studyUid, event }]),
  };
  const channels = [topic, ...senders];
  const { context } = await serve(runtime, ledger, channels, { viewer, archive: { site: archive } });
  await startFlow(context, { bus, archive, channels, bridges });
}

/** The same flow, on SQLite and the caller's bus and archive. */
export async function startEmbedded(
  runtime: Runtime,
  { database, viewer, bus, archive, clientOf, forget }: EmbeddedParts,
): Promise<Embedded> {
  const channels = openSenders(runtime);
  const { context, url } = await serve(runtime, await openSqlite(runtime, database), channels, {
    viewer,
    archive: { embedded: archive },
  });
  const local = url.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:');
  const auth = { type: 'bearer', token: archive.key } as const;
  const client = closing(runtime, clientOf(archiveOptions(runtime.settings, { baseUrl: `${local}/dicom-web`, auth })));
  await startFlow(context, { bus, volatile: true, archive: client, channels, forget });
  return {
    url: local,
    client,
    announce: (image) => announceImage(context, image),
    listRefused: (path, reason) => listRefusedFile(context, path, reason),
    clearRefused: (path) => clearRefusedFile(context, path),
  };
}
