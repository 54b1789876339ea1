import { readdir } from 'node:fs/promises';
import { openPool } from '@hilum/ai-worker';
import type { DicomWebClient } from '@hilum/dicom';
import { installedPath } from '@hilum/inference';
import { bridgesOf, checkDatabase, checkOidc, sendersOf, type Sender } from '@hilum/orchestrator';
import { archiveClient, checkKafka, variableOf, within, type SettingName, type Settings } from '@hilum/runtime';
import { withFix } from './fixes.ts';

const DEADLINE_MS = 60_000;

export interface Diagnosis {
  name: string;
  status: 'ok' | 'failed' | 'off';
  detail: string;
}

export type Service = 'orchestrator' | 'worker';

interface Check {
  name: string;
  only?: Service;
  /** The one to look at first if it fails. */
  setting: SettingName;
  /** Why it is not run. */
  off?: string;
  run: () => Promise<string>;
}

async function checkPack(settings: Settings): Promise<string> {
  const pool = await openPool({ ...settings, threads: 1 });
  try {
    const [sample = ''] = await readdir(installedPath('samples/studies'));
    const outcome = await pool.analyse(installedPath('samples/studies', sample));
    if (outcome.status === 'failed') throw new Error(outcome.reason.message);
    const { name, version } = pool.pack.manifest;
    const fallback = pool.cudaError === undefined ? '' : ` CUDA failed: ${pool.cudaError}`;
    return `${name} ${version} read a sample on ${pool.provider}.${fallback}`;
  } finally {
    await pool.close();
  }
}

async function withArchive(settings: Settings, work: (archive: DicomWebClient) => Promise<string>): Promise<string> {
  const archive = archiveClient(settings, { retries: 0 });
  try {
    return await work(archive);
  } finally {
    await archive.close();
  }
}

async function checkSearch(archive: DicomWebClient): Promise<string> {
  const { done } = await archive.searchStudies().next();
  return `Searched, and found ${done ? 'no ' : ''}studies. Nothing was stored.`;
}

async function checkBridge(settings: Settings, archive: DicomWebClient): Promise<string> {
  const [bridge] = bridgesOf(settings, archive);
  if (!bridge) return 'No bridge is set, so studies must be announced on Kafka or to /api/arrivals. See HILUM_BRIDGE.';
  await bridge.poll(undefined);
  return `The ${bridge.name} bridge can read the archive.`;
}

async function checkSender(settings: Settings, wanted: Sender['name']): Promise<string> {
  const { [`${wanted}Url` as const]: url } = settings;
  const alone = { ...settings, hl7Url: undefined, fhirUrl: undefined, webhookUrl: undefined, [`${wanted}Url`]: url };
  const sender = sendersOf(alone)[0]!;
  return sender.check().finally(sender.close);
}

function checksOf(settings: Settings, service: Service | undefined): Check[] {
  const without = (name: SettingName, consequence = ''): string | undefined =>
    settings[name] === undefined ? `${variableOf(name)} is not set.${consequence}` : undefined;
  const hasKeys = settings.adminKeys ?? settings.readerKeys;
  return [
    { name: 'pack', only: 'worker', setting: 'pack', run: () => checkPack(settings) },
    { name: 'archive', setting: 'archiveUrl', run: () => withArchive(settings, checkSearch) },
    {
      name: 'bridge',
      only: 'orchestrator',
      setting: settings.orthancUrl ? 'orthancUrl' : 'bridge',
      off: without('archiveUrl'),
      run: () => withArchive(settings, (archive) => checkBridge(settings, archive)),
    },
    { name: 'kafka', setting: 'kafkaBrokers', run: () => checkKafka(settings) },
    {
      name: 'database',
      only: 'orchestrator',
      setting: 'databaseUrl',
      off: service ? undefined : without('databaseUrl', ' An orchestrator cannot start without it.'),
      run: () => checkDatabase(settings),
    },
    {
      name: 'oidc',
      only: 'orchestrator',
      setting: 'oidcIssuer',
      off: without(
        'oidcIssuer',
        hasKeys ? '' : ' Nor is HILUM_ADMIN_KEYS or _READER_KEYS, so nobody can open the list.',
      ),
      run: () => checkOidc(settings),
    },
    ...(['hl7', 'fhir', 'webhook'] as const).map((name): Check => ({
      name,
      only: 'orchestrator',
      setting: `${name}Url`,
      off: without(`${name}Url`),
      run: () => checkSender(settings, name),
    })),
  ];
}

/** Tries every connection of a service, or of both, at once. It writes nothing anywhere. */
export async function diagnose(settings: Settings, service?: Service): Promise<Diagnosis[]> {
  const checks = checksOf(settings, service).filter(({ only }) => !service || !only || only === service);
  const results = await Promise.all(
    checks.map(async ({ name, setting, off, run }): Promise<Diagnosis> => {
      if (off) return { name, status: 'off', detail: off };
      try {
        return { name, status: 'ok', detail: await within(DEADLINE_MS, run()) };
      } catch (error) {
        return { name, status: 'failed', detail: withFix(error, setting) };
      }
    }),
  );
  const failed = (name: string): boolean => results.some((each) => each.name === name && each.status === 'failed');
  const echo: Diagnosis = { name: 'bridge', status: 'off', detail: 'Mend the archive first.' };
  return results.map((each) => (each.name === 'bridge' && failed('bridge') && failed('archive') ? echo : each));
}
