import { randomBytes } from 'node:crypto';
import { store } from '../../hospital/support/dicomweb.js';
import { startService } from '../../hospital/support/site.js';
import { startProvider } from '../../support/identity-provider.ts';
import { freePorts } from '../../support/orthanc.ts';
import { startServers } from '../../support/servers.ts';

const ONE_THREAD = { HILUM_THREADS: '1' };

export async function storeIn(archiveUrl, ...files) {
  for (const bytes of files) await store(archiveUrl, { bytes });
}

export const freshKey = () => randomBytes(24).toString('hex');

/** `hilum serve`, with an empty archive. */
export async function startEmbedded(parts, env) {
  const server = await parts.add(startService(['serve'], { ...ONE_THREAD, ...env }));
  return { ...server, store: (...files) => storeIn(`${server.url}/dicom-web`, ...files) };
}

/** An orchestrator and a worker, with Orthanc, PostgreSQL, Kafka and an identity provider. */
export async function startHospital(parts) {
  const [servers, provider] = await parts.addAll([startServers(), startProvider()]);
  const reader = { sub: 'r1', name: 'Test reader', roles: ['hilum-reader'] };
  provider.service.on('beforeTokenSigning', ({ payload }) => Object.assign(payload, reader));
  const [port] = await freePorts(1);
  const env = {
    ...servers.env,
    ...ONE_THREAD,
    HILUM_PUBLIC_URL: `http://127.0.0.1:${port}`,
    HILUM_OIDC_ISSUER: provider.issuer.url,
    HILUM_OIDC_AUDIENCE: 'hilum-api',
    HILUM_OIDC_CLIENT_ID: 'hilum',
  };
  const [{ url }, worker] = await parts.addAll([
    startService(['orchestrator'], env, { port }),
    startService(['worker'], env),
  ]);
  return {
    url,
    worker,
    browserOptions: { alsoAllowed: provider.issuer.url },
    store: (...files) => storeIn(servers.orthanc.dicomWebUrl, ...files),
  };
}
