import { decilesOf, imageRequestedSchema, refused, refusedBy } from '@hilum/core';
import type { Analysis, ImageAnalysed, ImageOutcome, ImageRequested, Refused } from '@hilum/core';
import { DicomWebError, reportUids, type DicomWebClient, type ResultUids } from '@hilum/dicom';
import { analyseStoredImage, earlierResult, type AnalysisPool } from '@hilum/inference';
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
function failureOf(error: unknown): Refused & { transient?: boolean } {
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
  const { image, attempt, createdAt } = request;
  const store = request.store && !shadow;
  const uidsOf = (stored?: ResultUids): ResultUids | undefined =>
    stored && { seriesUid: stored.seriesUid, sopInstanceUid: stored.sopInstanceUid };
  const analysed = (analysis: Analysis, stored: { report?: ResultUids; capture?: ResultUids }): ImageOutcome => ({
    status: 'analysed',
    analysis,
    report: uidsOf(stored.report),
    capture: uidsOf(stored.capture),
    deciles: decilesOf(analysis, pool.pack.manifest),
  });

  // The ledger asks again when workers fall behind. If each repeat cost an analysis, they would fall further behind.
  if (store && attempt > 1) {
    const { report } = reportUids(image, pool);
    const earlier = await earlierResult(archive, { ...image, ...report });
    if (earlier) return analysed(earlier.analysis, { report });
  }
  const report = store ? { createdAt: new Date(createdAt), sopClass: reportClass, capture } : undefined;
  let unstored: Analysis | undefined;
  const beforeStore = (analysis: Analysis): void => void (unstored = analysis);
  try {
    const outcome = await analyseStoredImage(archive, pool, image, { store, report, beforeStore });
    if (outcome.status === 'analysed') return analysed(outcome.analysis, outcome);
    return { ...outcome, transient: !pool.healthy };
  } catch (error) {
    if (!unstored) throw error;
    // An archive that is full or read-only must not hide a pneumothorax from the list.
    const { reason, ...failure } = failureOf(error);
    const message = `The report could not be stored. ${reason.message}`;
    return { ...failure, reason: { ...reason, message }, analysis: unstored };
  }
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
