// Times the API with a large ledger: node test/bench/worklist.js [sqlite|postgres] [STUDIES] [UNREAD]
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { quantile } from 'd3-array';
import Database from 'libsql';
import pg from 'pg';
import { startServers } from '../../scripts/servers/index.js';
import { temporaryFolder } from '../../scripts/servers/server.js';

const [kind = 'sqlite', ...sizes] = process.argv.slice(2);
const [studies = 1_000_000, unread = 10_000] = sizes.map(Number);
const ROUNDS = 60;
const key = randomBytes(16).toString('hex');
const first = Date.now() - 60_000 - studies * 5000;

/** A study every five seconds, of which the last are unread: 2% critical, 20% urgent and 0.1% failed. */
const FILL = `
  WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n < ${studies})
  INSERT INTO studies ("studyUid", lane, revision, "changedAt", "arrivedAt", "triagedAt", state, priority, rank, unread,
    "readBy", "readAt", "findingKeys", "patientKey", "takenAt", findings, details)
  SELECT '1.2.840.99999.1.20240101.120000.' || (1000000000 + n), 'live', 3, ${first}, ${first} + n * 5000, ${first} + n * 5000,
    CASE WHEN n % 1000 = 7 THEN 'failed' ELSE 'triaged' END,
    CASE WHEN n % 50 = 0 THEN 'critical' WHEN n % 5 = 1 THEN 'urgent' ELSE 'routine' END,
    CASE WHEN n % 50 = 0 THEN 0 WHEN n % 5 = 1 THEN 3 ELSE 5 END,
    n > ${studies - unread}, 'Reader', CASE WHEN n <= ${studies - unread} THEN ${first} END,
    CASE WHEN n % 5 = 1 THEN '|effusion|' ELSE '' END, 'patient' || (n % 300000), '2024' || (1000000000 + n),
    '[{"name":"Effusion","call":"present","probability":0.8},{"name":"Atelectasis","call":"uncertain","probability":0.3}]',
    '{"patient":{"name":"SYNTHETIC^Name' || (n % 5000) || '","id":"' || n || '","sex":"O"},"accessionNumber":"A' || n || '"}'
  FROM numbers;
  INSERT INTO terms SELECT "findingKeys" || priority, "studyUid" FROM studies WHERE "findingKeys" <> '';
  INSERT INTO terms SELECT 'synthetic', "studyUid" FROM studies;
  INSERT INTO terms SELECT 'name' || (CAST(substr("takenAt", 6) AS bigint) % 5000), "studyUid" FROM studies;
  INSERT INTO terms SELECT 'a' || CAST(substr("takenAt", 6) AS bigint), "studyUid" FROM studies;`;

async function start(args, env) {
  const child = spawn(process.execPath, ['packages/cli/bin/hilum.js', ...args, '--port', '0'], {
    env: { ...process.env, ...env, HILUM_READER_KEYS: key, HILUM_WAIT_CAP: '1y' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const stop = () => child.kill('SIGKILL') && once(child, 'exit');
  for await (const line of createInterface(child.stderr)) {
    const url = /"url":"(.+?)"/.exec(line)?.[1];
    if (url) return { url, stop };
  }
  throw new Error('Hilum did not start.');
}

async function timeRequests(url) {
  const call = async (path, body) => {
    const options = {
      headers: { authorization: `Bearer ${key}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    };
    const response = await fetch(`${url}/api/${path}`, options);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  let deep = await call('worklist?limit=1000');
  for (let page = 0; page < 7 && deep.next; page++) deep = await call(`worklist?limit=1000&after=${deep.next}`);
  const requests = {
    'first page': ['worklist'],
    'page from row 8,000': [`worklist?after=${deep.next ?? ''}`],
    'routine only': ['worklist?priority=routine'],
    'critical only': ['worklist?priority=critical'],
    'a filter that matches none': ['worklist?finding=Hernia'],
    'read, newest first': ['worklist?view=read'],
    'all critical': ['worklist?view=all&priority=critical'],
    'all failed': ['worklist?view=all&state=failed'],
    'all, by a filter that matches none': ['worklist?view=all&finding=Hernia'],
    'all, by a state that matches none': ['worklist?view=all&state=skipped'],
    'all, by a flag that matches none': ['worklist?view=all&flag=overdue'],
    'all, by two common filters that exclude each other': ['worklist?view=all&priority=routine&finding=Effusion'],
    'all, by a name that matches none': ['worklist/search', { view: 'all', text: 'nobody' }],
    'all, by two names that never meet': ['worklist/search', { view: 'all', text: 'name12 name43' }],
    'all, by the start of an old number': ['worklist/search', { view: 'all', text: 'A12' }],
    'all, by accession number': ['worklist/search', { view: 'all', text: 'A123456' }],
    'all, by name': ['worklist/search', { view: 'all', text: 'synthetic name4321' }],
    'all, by one letter': ['worklist/search', { view: 'all', text: 's' }],
    counts: ['worklist/counts'],
    'one study': [`studies/${deep.rows[0].studyUid}`],
  };
  const table = {};
  for (const [name, request] of Object.entries(requests)) {
    const times = [];
    for (const deadline = Date.now() + 5000; times.length < ROUNDS && Date.now() < deadline;) {
      const started = performance.now();
      await call(...request);
      times.push(performance.now() - started);
    }
    const ms = (share) => Number(quantile(times, share).toFixed(1));
    table[name] = { 'least, ms': ms(0), 'median, ms': ms(0.5), 'p95, ms': ms(0.95) };
  }
  console.table(table);
}

const folder = temporaryFolder('bench');
const servers = kind === 'postgres' ? await startServers() : undefined;
const args = servers ? ['orchestrator'] : ['serve', '--data', folder, '--threads', '1'];
let service;
try {
  await (await start(args, servers?.env)).stop();
  if (servers) {
    const client = new pg.Client(servers.postgres.url);
    await client.connect();
    await client.query(FILL);
    await client.query('VACUUM ANALYZE');
    await client.end();
  } else {
    const database = new Database(join(folder, 'ledger.db'));
    database.exec(`PRAGMA cache_size = -500000; BEGIN; ${FILL} COMMIT; PRAGMA wal_checkpoint(TRUNCATE)`);
    database.close();
  }
  service = await start(args, servers?.env);
  console.log(`${kind}: ${studies} studies, ${unread} unread; pages of 100, over HTTP`);
  await timeRequests(service.url);
} finally {
  await service?.stop();
  await servers?.stop();
  rmSync(folder, { recursive: true });
}
