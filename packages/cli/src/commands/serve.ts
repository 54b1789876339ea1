import { randomBytes } from 'node:crypto';
import { join, resolve } from 'node:path';
import { startWorker } from '@hilum/ai-worker';
import { messageOf, RESEARCH_NOTICE, type Refused } from '@hilum/core';
import { installedPath } from '@hilum/inference';
import { startEmbedded } from '@hilum/orchestrator';
import { loadSettings, MemoryBus, runService, type Runtime, type Settings } from '@hilum/runtime';
import { Archive, dicomWebHandler, watchFolders } from '../archive/index.ts';
import { claimDataFolder } from '../embedded/data-folder.ts';
import { LocalClient } from '../embedded/local-client.ts';
import { printable, styled } from '../terminal/text.ts';

type ServeOptions = { data: string } & Partial<Pick<Settings, 'host' | 'port' | 'pack' | 'threads'>>;

function say(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** Notes, spreadsheets and the like lie beside images in many a folder, and are no reader's concern. */
function mayBeAChest(path: string, { status, reason }: Refused): boolean {
  if (/\.(dcm|dicom|png|jpe?g)$/i.test(path)) return true;
  return status === 'failed' && !['unknown-format', 'empty-file'].includes(reason.code);
}

async function serve(runtime: Runtime, data: string, folders: string[]): Promise<void> {
  const onError = (error: unknown): void => {
    runtime.log.error({ cause: messageOf(error) }, 'The archive met an error');
  };
  runtime.onStop('data folder', claimDataFolder(data).release);
  const archive = await Archive.open(join(data, 'archive'));
  runtime.onStop('embedded archive', () => archive.close());
  const bus = new MemoryBus(runtime);
  const { url, client, announce, listRefused, clearRefused } = await startEmbedded(runtime, {
    database: join(data, 'ledger.db'),
    viewer: installedPath('dist/viewer'),
    bus,
    archive: {
      key: randomBytes(32).toString('hex'),
      dicomWeb: dicomWebHandler(archive, onError),
      store: (bytes) => archive.store(bytes),
    },
    clientOf: (options) => new LocalClient(options, archive),
    forget: (studyUid) => archive.removeStudy(studyUid),
  });
  await startWorker(runtime, { bus, archive: client });
  archive.announceTo((instance) => (instance.ownOutput ? undefined : announce(instance)), onError);
  const watch = await watchFolders(archive, folders, {
    ignore: [data],
    onRefused: (path, outcome) => {
      say(printable(`Not taken in: ${path}: ${outcome.reason.message}`));
      if (mayBeAChest(path, outcome)) listRefused(path, outcome.reason).catch(onError);
    },
    onImported: (path) => void clearRefused(path).catch(onError),
  });
  runtime.onStop('watched folders', () => watch.close());

  say(`Hilum is at ${styled('bold', url)}`);
  say(`Archive: ${url}/dicom-web`);
  say(`Data: ${printable(data)}`);
  for (const folder of folders) say(`Watching: ${printable(resolve(folder))}`);
  if (runtime.settings.shadow) say('Shadow mode: no result is stored in the archive or sent on.');
  say(RESEARCH_NOTICE);
}

export function serveCommand(folders: string[], { data, ...overrides }: ServeOptions): Promise<void> {
  // A person at a terminal wants the address, not a line of JSON for each study.
  const quiet = process.stderr.isTTY && !process.env.HILUM_SETTINGS_FILE ? { HILUM_LOG_LEVEL: 'warn' } : {};
  const settings = loadSettings({ env: { ...quiet, ...process.env }, overrides });
  return runService('hilum', settings, (runtime) => serve(runtime, resolve(data), folders));
}
