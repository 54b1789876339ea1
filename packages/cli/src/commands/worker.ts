import { startWorkerService } from '@hilum/ai-worker';
import { loadSettings, runService, type Settings } from '@hilum/runtime';

export function workerCommand(overrides: Partial<Pick<Settings, 'port' | 'pack' | 'threads'>>): Promise<void> {
  return runService('worker', loadSettings({ overrides }), startWorkerService);
}
