import { installedPath } from '@hilum/inference';
import { migrate, startOrchestrator } from '@hilum/orchestrator';
import { createRuntime, loadSettings, runService } from '@hilum/runtime';

export async function orchestratorCommand({
  migrateOnly,
  ...overrides
}: {
  port?: number;
  migrateOnly?: boolean;
}): Promise<void> {
  const settings = loadSettings({ overrides });
  if (migrateOnly) await migrate(createRuntime('migrations', settings));
  else
    await runService('orchestrator', settings, (runtime) => startOrchestrator(runtime, installedPath('dist/viewer')));
}
