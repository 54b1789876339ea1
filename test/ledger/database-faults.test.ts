import { createServer } from 'node:http';
import { join } from 'node:path';
import { listen } from '@hilum/runtime';
import express from 'express';
import Database from 'libsql';
import { Client } from 'pg';
import { recordAction } from '../../services/orchestrator/src/access/audit.ts';
import { sendProblem } from '../../services/orchestrator/src/api/problem.ts';
import { recordArrivals } from '../../services/orchestrator/src/flow/arrivals.ts';
import { checkDatabase, openPostgres, openSqlite } from '../../services/orchestrator/src/ledger/open-ledger.ts';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { testRuntime } from '../support/runtime.ts';
import { NEEDS } from '../support/servers.ts';
import { until } from '../support/waiting.ts';
import { postgresDatabases, sqlOn } from './databases.ts';

const STUDIES = 'SELECT "studyUid" FROM studies ORDER BY 1';
const runtimes = [];
const runtimeOf = (env) => runtimes[runtimes.push(testRuntime(env)) - 1];
const stopAll = () => Promise.all(runtimes.splice(0).map((runtime) => runtime.stop()));
const arrival = (studyUid) => (session) => recordArrivals(session, [studyUid], 'live');
const refusedAfter = (studyUid) => async (session) => {
  await arrival(studyUid)(session);
  throw new Error('Refused.');
};

describe('SQLite still commits what it acknowledges', () => {
  const folder = scratchFolder();
  let ledger, outside;
  let count = 0;
  beforeEach(async () => {
    const path = join(folder, `${count++}.db`);
    ledger = await openSqlite(runtimeOf(), path);
    outside = new Database(path);
  });
  afterEach(stopAll);

  async function expectToCommit() {
    await expect(ledger.transaction(refusedAfter('1'))).rejects.toThrow('Refused.');
    await ledger.rows(`INSERT INTO cursors VALUES ('bridge', '7')`);
    await ledger.transaction((session) => recordAction(session, { action: 'read' }));
    await ledger.use(arrival('2'));
    const sql = 'SELECT "studyUid" AS kept FROM studies UNION SELECT value FROM cursors UNION SELECT action FROM audit';
    expect(outside.prepare(sql).raw().all().flat()).toEqual(['2', '7', 'read']);
  }

  test('after another program has held its lock', async () => {
    outside.exec('BEGIN IMMEDIATE');
    await expect(ledger.use(arrival('0'))).rejects.toThrow('locked');
    await expect(ledger.rows('DELETE FROM sessions')).rejects.toThrow('locked');
    outside.exec('COMMIT');
    await expectToCommit();
  });

  test('after the disk has been full', async () => {
    await ledger.rows('PRAGMA max_page_count = 1');
    const large = (session) => session.rows('INSERT INTO cursors VALUES (?, ?)', ['large', 'x'.repeat(1e6)]);
    const api = express().use((request, response) =>
      ledger.transaction(large).catch((error) => sendProblem(runtimes[0], error, response)),
    );
    const url = await listen(runtimeOf({ HILUM_PORT: '0' }), createServer(api), 0);
    expect((await (await fetch(url)).json()).detail).toMatch('disk is full');
    await ledger.rows('PRAGMA max_page_count = 100000');
    await expectToCommit();
  });
});

describeWith(NEEDS.postgres, 'PostgreSQL', () => {
  const newDatabase = postgresDatabases();
  const open = (url) => openPostgres(runtimeOf({ HILUM_DATABASE_URL: url }));
  afterEach(stopAll);

  test('wants TLS of any host but loopback, unless told not to', async () => {
    // Linux takes this address for its own.
    const url = (await newDatabase()).replace('127.0.0.1', '0.0.0.0');
    await expect(open(url)).rejects.toThrow(/does not support SSL/);
    expect(await (await open(`${url}?sslmode=disable`)).rows('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  test('still commits what it acknowledges after a transaction has timed out', async () => {
    const url = await newDatabase();
    const ledger = await open(url);
    await ledger.use(arrival('1'));
    const outside = new Client(url);
    await outside.connect();
    await outside.query('BEGIN; SELECT 1 FROM studies FOR UPDATE');
    const stalled = ledger.transaction(async (session) => {
      await arrival('half done')(session);
      (await session.manager.queryRunner.connect()).connectionParameters.query_timeout = 200;
      await session.lockStudy('1');
    });
    await expect(stalled).rejects.toThrow('timeout');
    await outside.end();
    await ledger.use(arrival('2'));
    expect(await sqlOn(url, STUDIES)).toEqual([{ studyUid: '1' }, { studyUid: '2' }]);
  });

  test('outlives connections that are cut, idle or in a transaction', async () => {
    const url = await newDatabase();
    const ledger = await open(url);
    await Promise.all([...'123'].map((studyUid) => ledger.use(arrival(studyUid))));
    const cut = ledger.transaction(async (session) => {
      await arrival('half done')(session);
      await sqlOn(url, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'hilum'`);
    });
    await expect(cut).rejects.toThrow();
    await ledger.use(arrival('4'));
    expect((await sqlOn(url, STUDIES)).map(({ studyUid }) => studyUid)).toEqual([...'1234']);
  });

  test("migrates from several processes, and lets changes take turns, whatever the site's isolation level", async () => {
    const url = await newDatabase();
    await sqlOn(url, `ALTER DATABASE ${url.split('/').at(-1)} SET default_transaction_isolation = serializable`);
    const ledgers = await Promise.all([url, url, url].map(open));
    await Promise.all(ledgers.flatMap((ledger) => [...'1111111111'].map((uid) => ledger.use(arrival(uid)))));
    expect(await sqlOn(url, 'SELECT arrivals FROM studies')).toEqual([{ arrivals: 30 }]);
  });

  test.each([-300_000, 300_000])("keeps the database's time on a machine whose clock is out by %d ms", async (ms) => {
    const url = await newDatabase();
    const realNow = Date.now;
    const clock = jest.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);
    const ledger = await open(url);
    await ledger.use(arrival('1'));
    clock.mockRestore();
    const [{ arrivedAt }] = await ledger.rows('SELECT "arrivedAt" FROM studies');
    expect(Math.abs(arrivedAt - Date.now())).toBeLessThan(60_000);
    await until('it to notice that the clock has been set', () => Math.abs(ledger.now() - Date.now()) < 60_000);
  });

  test('takes text with a NUL in it', async () => {
    const ledger = await open(await newDatabase());
    await ledger.use((session) => recordAction(session, { action: 'retried', detail: 'View: A\0P' }));
    expect(await ledger.rows('SELECT detail FROM audit')).toEqual([{ detail: 'View: A P' }]);
  });

  test('is refused in an encoding that cannot hold every name', async () => {
    const url = await newDatabase(`ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`);
    await expect(open(url)).rejects.toThrow(/LATIN1.*UTF8/);
    await expect(checkDatabase(runtimeOf({ HILUM_DATABASE_URL: url }).settings)).rejects.toThrow(/LATIN1.*UTF8/);
  });
});
