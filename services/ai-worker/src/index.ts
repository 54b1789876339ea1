export { openPool } from './open-pool.ts';
export { startWorkerService } from './service.ts';
export { startWorker, type WorkerParts } from './worker.ts';
