import { createServer } from 'node:http';
import { archiveClient, listen, openKafkaBus, operationsHandler, type Runtime } from '@hilum/runtime';
import { directAnalysis } from './direct-analysis.ts';
import { startPool, startWorker } from './worker.ts';

const DEFAULT_PORT = 8081;
/** An upload that stalls holds one of the pool's places no longer than this. */
const REQUEST_TIMEOUT_MS = 120_000;

/** The worker as a service of its own. With service keys, but no archive and no brokers, it only answers POSTs. */
export async function startWorkerService(runtime: Runtime): Promise<{ url: string }> {
  const { settings } = runtime;
  const onlyDirect = settings.serviceKeys && !settings.archiveUrl && !settings.kafkaBrokers;
  const archive = onlyDirect ? undefined : archiveClient(settings);
  runtime.onStop('archive', () => archive?.close());
  const bus = archive && (await openKafkaBus(runtime));
  const pool = await startPool(runtime);

  const operations = operationsHandler(runtime);
  const direct = directAnalysis(runtime, pool);
  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MS }, (request, response) => {
    operations(request, response, () => {
      direct(request, response);
    });
  });
  const url = await listen(runtime, server, DEFAULT_PORT);
  if (bus) await startWorker(runtime, { bus, archive, pool });
  // A stalled archive must not use up the drain: the rest of it is for handing the images back and leaving the group.
  runtime.onStop('patience', () => setTimeout(() => void archive?.close(), settings.drainTimeout / 2).unref());
  runtime.log.info({ url, kafka: bus !== undefined, shadow: settings.shadow }, 'The worker is listening');
  return { url };
}
