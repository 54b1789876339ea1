import { setFlagsFromString } from 'node:v8';
import { imageRequestedSchema, type ImageAnalysed } from '@hilum/core';
import type { DicomWebClient } from '@hilum/dicom';
import type { AnalysisPool } from '@hilum/inference';
import type { Bus, Runtime } from '@hilum/runtime';
import { imageOutcome } from './image-outcome.ts';
import { openPool } from './open-pool.ts';
import { measured } from './outcomes.ts';

export interface WorkerParts {
  bus: Bus;
  archive: DicomWebClient;
  /** By default, the worker opens its own from the settings. */
  pool?: AnalysisPool;
}

/** A pool that closes with the runtime. */
export async function startPool(runtime: Runtime): Promise<AnalysisPool> {
  // V8 counts an image against the room left in a heap, and leaves these small heaps so little that it would collect them
  // whole every few images. This is the most that it would allow by itself.
  setFlagsFromString('--heap-growing-percent=300');
  const pool = await openPool(runtime.settings);
  runtime.onStop('pool', () => pool.close());
  runtime.probes.live('pool', () => {
    if (!pool.healthy) throw new Error('No analysis thread can start, or the one that holds the GPU has died.');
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
        imageOutcome(runtime, archive, pool, request),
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
