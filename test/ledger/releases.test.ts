import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { rankOf } from '@hilum/core';
import { AuditTrail } from '../../services/orchestrator/src/access/audit.ts';
import { PostgresLedger } from '../../services/orchestrator/src/ledger/connections.ts';
import { openPostgres, openSqlite } from '../../services/orchestrator/src/ledger/open-ledger.ts';
import { monitoringOf } from '../../services/orchestrator/src/monitoring/figures.ts';
import { labelTable } from '../../services/orchestrator/src/studies/labels.ts';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { NEEDS } from '../support/servers.ts';
import { postgresDatabases, sqlOn } from './databases.ts';
import { Site, URGENT } from './site.ts';

/** Each has its files in releases/, from record.js. */
const RELEASES = ['0.1.0', '0.2.0'];
const recorded = (name) => gunzipSync(readFileSync(join(__dirname, 'releases', `${name}.gz`)));
const asJson = (value) => JSON.parse(JSON.stringify(value));
let site;

/** The ledger gives the answers that its release gave, and finishes the work that was left in it. */
async function expectWhole(name, openLedger, env) {
  const { studies, labels, monitoring, audit } = JSON.parse(recorded(`${name}.json`));
  // The clock goes on from the recording, so that no study has become overdue.
  const [realNow, recordedAt] = [Date.now, Date.parse(audit.entries[0].at)];
  const ahead = realNow() - recordedAt;
  jest.spyOn(Date, 'now').mockImplementation(() => realNow() - ahead);
  jest.spyOn(PostgresLedger.prototype, 'setClock').mockResolvedValue(0);
  site = Object.assign(new Site(openLedger, env), { risDown: true, archiveDown: true });
  await site.start();

  const { ledger } = site.context;
  for (const study of studies) {
    const { studyUid, patient, findings, priority } = study;
    expect(asJson(await site.study(studyUid, Boolean))).toEqual({ ...study, rank: rankOf(study) });
    for (const search of [{ text: patient.id }, ...findings.map(({ name }) => ({ finding: name, priority }))]) {
      expect(await site.list({ view: 'all', ...search })).toContain(studyUid);
    }
  }
  const unread = (await site.page()).rows.map(({ priority = 'none', overdue }) => priority + (overdue ? ', late' : ''));
  expect(unread.slice(0, 5)).toEqual(['critical', 'urgent, late', 'urgent', 'routine, late', 'routine']);
  let table = '';
  for await (const piece of labelTable(ledger)) table += piece;
  expect(table).toBe(labels);
  expect(asJson(await monitoringOf(ledger, { days: 2 }))).toEqual(monitoring);
  expect(asJson(await new AuditTrail(ledger).page({ limit: 100 }))).toEqual(audit);

  for (const { images } of studies) for (const { sopInstanceUid } of images) site.outcomes.set(sopInstanceUid, URGENT);
  await site.restart({ risDown: false, archiveDown: false });
  await site.settled();
  const uids = (list) => list.map(({ studyUid }) => studyUid).sort();
  expect(uids(site.delivered)).toEqual(uids(studies));
}

async function stop() {
  await site.stop();
  jest.restoreAllMocks();
}

describe('SQLite', () => {
  const folder = scratchFolder();
  afterEach(stop);

  test.each(RELEASES)('a ledger of %s opens whole', async (release) => {
    const path = join(folder, `${release}.db`);
    writeFileSync(path, recorded(`${release}-sqlite.db`));
    await expectWhole(`${release}-sqlite`, (runtime) => openSqlite(runtime, path));
  });
});

describeWith([...NEEDS.postgres, 'psql', 'pg_dump', 'pg_restore'], 'PostgreSQL', () => {
  const newDatabase = postgresDatabases();
  const folder = scratchFolder();
  afterEach(stop);

  test.each(RELEASES)(
    'a ledger of %s opens whole, after a backup and restore as the manual gives them',
    async (release) => {
      const [old, empty] = [await newDatabase(), await newDatabase()];
      execFileSync('psql', ['--set=ON_ERROR_STOP=1', old], { input: recorded(`${release}-postgres.sql`) });
      const manual = readFileSync(join(__dirname, '../../docs/ledger.md'), 'utf8');
      for (const [program, HILUM_DATABASE_URL] of Object.entries({ pg_dump: old, pg_restore: empty })) {
        const [command] = new RegExp(`^${program} .+`, 'm').exec(manual);
        execFileSync('sh', ['-c', command], { cwd: folder, env: { ...process.env, HILUM_DATABASE_URL } });
      }
      await expectWhole(`${release}-postgres`, openPostgres, { HILUM_DATABASE_URL: empty });
    },
  );

  test('what 0.1.0 writes during a rolling upgrade is ranked and found as if this release had written it', async () => {
    const url = await newDatabase();
    site = await new Site(openPostgres, { HILUM_DATABASE_URL: url }).start();
    await sqlOn(
      url,
      `INSERT INTO studies ("studyUid", lane, unread, revision, rank, "changedAt", "arrivedAt")
       SELECT uid, 'live', true, 1, 5, 0, ${Date.now()} FROM unnest(ARRAY['1', '2']) AS uid;
       UPDATE studies SET rank = 2, overdue = true WHERE "studyUid" = '1';
       UPDATE studies SET rank = 3, priority = 'urgent', "findingKeys" = '|effusion||mass|' WHERE "studyUid" = '2'`,
    );
    expect([await site.list(), await site.list({ finding: 'Mass' })]).toEqual([['2', '1'], ['2']]);
    await sqlOn(url, `DELETE FROM terms; UPDATE studies SET details = '{"patient":{}}'`);
    expect(await site.list({ finding: 'Effusion', priority: 'urgent' })).toEqual(['2']);
  });
});
