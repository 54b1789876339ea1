import { decilesOf, imageRequestedSchema, refused, refusedBy } from '@hilum/core';
import type { ImageAnalysed, ImageOutcome, ImageRequested } from '@hilum/core';
import { DicomWebError, type DicomWebClient, type ResultUids } from '@hilum/dicom';
import { analyseStoredImage, type AnalysisPool } from '@hilum/inference';
import type { Bus, Runtime, Settings } from '@hilum/runtime';
import { openPool } from './open-pool.ts';
import { measured } from './outcomes.ts';

export interface WorkerParts {
  bus: Bus;
  archive: DicomWebClient;
  /** By default, the worker opens its own from the settings. */
  pool?: AnalysisPool;
}

/** A lapsed password or certificate is no fault of the image, and passes once it is mended. */
function failureOf(error: unknown): ImageOutcome {
  if (!(error instanceof DicomWebError)) return refusedBy(error);
  if (error.overLimit) return refused({ code: 'over-limit', message: error.message });
  const transient = error.transient || [undefined, 401, 403].includes(error.status);
  return { ...refused({ code: 'archive-error', message: error.message }), transient };
}

async function outcomeOf(
  request: ImageRequested,
  archive: DicomWebClient,
  pool: AnalysisPool,
  { shadow, reportClass, capture }: Settings,
): Promise<ImageOutcome> {
  const store = request.store && !shadow;
  const report = store ? { createdAt: new Date(request.createdAt), sopClass: reportClass, capture } : undefined;
  const outcome = await analyseStoredImage(archive, pool, request.image, { store, report });
  if (outcome.status !== 'analysed') return { ...outcome, transient: !pool.healthy };
  const uidsOf = (stored?: ResultUids): ResultUids | undefined =>
    stored && { seriesUid: stored.seriesUid, sopInstanceUid: stored.sopInstanceUid };
  return {
    status: 'analysed',
    analysis: outcome.analysis,
    report: uidsOf(outcome.report),
    capture: uidsOf(outcome.capture),
    deciles: decilesOf(outcome.analysis, pool.pack.manifest),
  };
}

/** A pool that closes with the runtime. */
export async function startPool(runtime: Runtime): Promise<AnalysisPool> {
  const pool = await openPool(runtime.settings);
  runtime.onStop('pool', () => pool.close());
  runtime.probes.live('pool', () => {
    if (!pool.healthy) throw new Error('The thread that holds the GPU has died.');
  });
  const { name, version } = pool.pack.manifest;
  runtime.log.info({ pack: name, version, provider: pool.provider, cudaError: pool.cudaError }, 'The pack is loaded');
  return pool;
}

/** Answers every request for an image until the runtime stops. */
export async function startWorker(runtime: Runtime, { bus, archive, pool: given }: WorkerParts): Promise<AnalysisPool> {
  const pool = given ?? (await startPool(runtime));
  const subscription = await bus.subscribe({
    group: 'workers',
    topics: ['image-requested', 'image-backfill'],
    schema: imageRequestedSchema,
    concurrency: pool.width,
    handle: async (request, topic) => {
      const { image, attempt } = request;
      const outcome = await measured(runtime, topic === 'image-backfill' ? 'backfill' : 'live', () =>
        outcomeOf(request, archive, pool, runtime.settings).catch(failureOf),
      );
      if (outcome.status === 'failed') runtime.log.warn({ ...image, attempt, ...outcome.reason }, 'An image failed');
      else runtime.log.debug({ ...image, attempt, status: outcome.status }, 'An image is done');
      const event: ImageAnalysed = { version: 1, image, attempt, outcome };
      await bus.publish([{ topic: 'image-analysed', key: image.studyUid, event }]);
    },
  });
  runtime.onStop('worker', () => subscription.stop());
  return pool;
}
