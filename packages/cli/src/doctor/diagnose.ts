import { readdir } from 'node:fs/promises';
import { openPool } from '@hilum/ai-worker';
import { messageOf } from '@hilum/core';
import type { DicomWebClient } from '@hilum/dicom';
import { installedPath } from '@hilum/inference';
import { bridgesOf, checkDatabase, checkOidc, sendersOf, type Sender } from '@hilum/orchestrator';
import { archiveClient, checkKafka, variableOf, within, type SettingName, type Settings } from '@hilum/runtime';

const DEADLINE_MS = 60_000;

export interface Diagnosis {
  name: string;
  status: 'ok' | 'failed' | 'off';
  detail: string;
}

/** Without the setting that it depends on, a check is off. */
type Check = [name: string, run: () => Promise<string>, dependsOn?: SettingName];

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

/** Tries every connection at once. It writes nothing anywhere. */
export function diagnose(settings: Settings): Promise<Diagnosis[]> {
  const checks: Check[] = [
    ['pack', () => checkPack(settings)],
    ['archive', () => withArchive(settings, checkSearch)],
    ['bridge', () => withArchive(settings, (archive) => checkBridge(settings, archive)), 'archiveUrl'],
    ['kafka', () => checkKafka(settings)],
    ['database', () => checkDatabase(settings), 'databaseUrl'],
    ['oidc', () => checkOidc(settings), 'oidcIssuer'],
    ...(['hl7', 'fhir', 'webhook'] as const).map((name): Check => [
      name,
      () => checkSender(settings, name),
      `${name}Url`,
    ]),
  ];
  return Promise.all(
    checks.map(async ([name, run, dependsOn]): Promise<Diagnosis> => {
      if (dependsOn && settings[dependsOn] === undefined) {
        return { name, status: 'off', detail: `${variableOf(dependsOn)} is not set.` };
      }
      try {
        return { name, status: 'ok', detail: await within(DEADLINE_MS, run()) };
      } catch (error) {
        return { name, status: 'failed', detail: messageOf(error) };
      }
    }),
  );
}
