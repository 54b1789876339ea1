// Keeps the ledgers that the built release writes, and its answers about them: node test/ledger/releases/record.js VERSION
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import Database from 'libsql';
import { startServers } from '../../../scripts/servers/index.js';
import { freePorts, temporaryFolder, until } from '../../../scripts/servers/server.js';
import { store } from '../../hospital/support/dicomweb.js';
import { freshKeys, Parts, startService, worklist } from '../../hospital/support/site.js';

const [version] = process.argv.slice(2);
const keep = (name, bytes) =>
  writeFileSync(`test/ledger/releases/${version}-${name}.gz`, gzipSync(bytes, { level: 9 }));
const parts = new Parts();
// No RIS listens there, so every result stays in the outbox.
const common = { ...freshKeys(), HILUM_THREADS: '1', HILUM_HL7_URL: `mllp://127.0.0.1:${(await freePorts(1))[0]}` };

async function call(service, method, path, body) {
  const headers = { authorization: `Bearer ${common.HILUM_ADMIN_KEYS}` };
  const reply = await fetch(`${service.url}/api/${path}`, { method, headers, body });
  if (!reply.ok) throw new Error(await reply.text());
}

/** Three overdue studies, one of them read and judged, and three fresh ones. */
async function fill(start, send) {
  const sendAll = async (service, names, done) => {
    for (const name of names) await send(service, readFileSync(`samples/studies/${name}.dcm`));
    return until('results', async () => {
      const rows = await worklist(service);
      return rows.every(({ state }) => state !== 'pending') && done(rows) && rows;
    });
  };
  let service = await start({ HILUM_WAIT_CAP: '1s' });
  const overdue = (rows) => rows.filter((row) => row.overdue).length === 3;
  const [{ studyUid }] = await sendAll(service, ['no-finding-1', 'effusion-1', 'mass-1'], overdue);
  const [{ sopInstanceUid }] = (await service.json(`api/studies/${studyUid}`)).images;
  const verdict = JSON.stringify({ sopInstanceUid, finding: 'Mass', verdict: 'present' });
  await call(service, 'POST', `studies/${studyUid}/verdicts`, verdict);
  await call(service, 'PUT', `studies/${studyUid}/read`);
  await service.halt();
  service = await start({});
  await sendAll(service, ['no-finding-2', 'edema-1', 'pneumothorax-1'], (rows) => rows.length === 6);
  return service;
}

async function keepAnswers(name, service) {
  const studies = [];
  for (const { studyUid } of await worklist(service)) studies.push(await service.json(`api/studies/${studyUid}`));
  const labels = await (await service.get('api/labels.csv')).text();
  const [monitoring, audit] = [await service.json('api/monitoring?days=2'), await service.json('api/audit')];
  keep(`${name}.json`, JSON.stringify({ studies, labels, monitoring, audit }));
  await service.halt();
}

try {
  const folder = temporaryFolder('release');
  const serve = (env) => parts.add(startService(['serve', '--data', folder], { ...common, ...env }));
  await keepAnswers('sqlite', await fill(serve, (service, bytes) => call(service, 'POST', 'uploads', bytes)));
  new Database(join(folder, 'ledger.db')).exec('PRAGMA wal_checkpoint(TRUNCATE)');
  keep('sqlite.db', readFileSync(join(folder, 'ledger.db')));

  const { env, orthanc, postgres } = await parts.add(startServers());
  const worker = await parts.add(startService(['worker'], { ...common, ...env }));
  const orchestrator = await fill(
    (more) => parts.add(startService(['orchestrator'], { ...common, ...env, ...more })),
    (_, bytes) => store(orthanc.dicomWebUrl, { bytes }),
  );
  // And a seventh, whose job no worker has answered.
  await worker.halt();
  await store(orthanc.dicomWebUrl, { bytes: readFileSync('samples/studies/effusion-2.dcm') });
  await until('a job', async () => (await worklist(orchestrator)).filter(({ patient }) => patient.id).length === 7);
  await keepAnswers('postgres', orchestrator);
  keep('postgres.sql', execFileSync('pg_dump', ['--no-owner', postgres.url]));
} finally {
  await parts.stop();
}
