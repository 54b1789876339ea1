import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { DicomWebClient } from '@hilum/dicom';
import dicomParser from 'dicom-parser';
import { freePorts, startServer, temporaryFolder } from '../../../scripts/servers/server.js';
import { HILUM } from '../../support/outside.ts';
import { startServers } from '../../support/servers.ts';

async function startHilum(command, env = {}) {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const folder = temporaryFolder(command);
  const server = await startServer({
    folder,
    command: process.execPath,
    args: [HILUM, command, ...(command === 'serve' ? ['--data', join(folder, 'data')] : [])],
    options: { env: { ...process.env, HILUM_HOST: '127.0.0.1', HILUM_PORT: String(port), HILUM_THREADS: '1', ...env } },
    isUp: async () => (await fetch(`${url}/readyz`)).ok,
  });
  return { ...server, url };
}

/** Sends files by STOW-RS, one after another. */
export async function storeIn(baseUrl, ...files) {
  const client = new DicomWebClient({ baseUrl });
  for (const bytes of files)
    await client.store({ bytes, sopInstanceUid: dicomParser.parseDicom(bytes).string('x00080018') });
  await client.close();
}

/** `hilum serve`, with an empty archive. */
export async function startEmbedded(env) {
  const server = await startHilum('serve', env);
  return { ...server, store: (...files) => storeIn(`${server.url}/dicom-web`, ...files) };
}

/** An orchestrator and a worker, with Orthanc, PostgreSQL and Kafka. The browser signs in with a reader's key. */
export async function startHospital() {
  const servers = await startServers();
  const key = randomBytes(24).toString('hex');
  const env = { ...servers.env, HILUM_READER_KEYS: key };
  const services = await Promise.all([startHilum('orchestrator', env), startHilum('worker', env)]);
  return {
    url: services[0].url,
    browserOptions: { httpCredentials: { username: 'reader', password: key } },
    store: (...files) => storeIn(servers.orthanc.dicomWebUrl, ...files),
    stop: () => Promise.all(services.map(({ stop }) => stop())).then(servers.stop),
  };
}
