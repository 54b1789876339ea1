import { join } from 'node:path';
import { Client } from 'pg';
import { openPostgres, openSqlite } from '../../services/orchestrator/src/ledger/open-ledger.ts';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { NEEDS, startServers } from '../support/servers.ts';
import { Site } from './site.ts';

/** Runs SQL on a connection of its own, and gives the rows. */
export async function sqlOn(url, text) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** A server for the enclosing `describe`. Each call of the result gives the URL of a new, empty database in it. */
export function postgresDatabases() {
  let servers;
  let count = 0;
  beforeAll(async () => (servers = await startServers(['postgres'])));
  afterAll(() => servers.stop());
  return async (options = '') => {
    const name = `ledger${count++}`;
    await sqlOn(servers.postgres.url, `CREATE DATABASE ${name} ${options}`);
    return servers.postgres.url.replace(/postgres$/, name);
  };
}

/** `tests` gets `start(env, orchestrators)`, for a site with an empty ledger, and how many orchestrators may share one. */
export function onEachDatabase(title, tests) {
  const run = (newSite, replicas) => {
    let site;
    afterEach(() => site.stop());
    tests(async (env = {}, orchestrators = 1) => (site = await newSite(env)).start(orchestrators), replicas);
  };
  describe(`${title} on SQLite`, () => {
    const folder = scratchFolder();
    let count = 0;
    run((env) => {
      const path = join(folder, `${count++}.db`);
      return new Site((runtime) => openSqlite(runtime, path), env);
    }, 1);
  });
  describeWith(NEEDS.postgres, `${title} on PostgreSQL`, () => {
    const newDatabase = postgresDatabases();
    run(async (env) => new Site(openPostgres, { HILUM_DATABASE_URL: await newDatabase(), ...env }), 2);
  });
}
