import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { messageOf, UsageError } from '@hilum/core';
import { backOff, isLoopback, repeat, required, type Runtime, type Settings } from '@hilum/runtime';
import { DataSource, MigrationExecutor } from 'typeorm';
import { PostgresLedger, SqliteLedger } from './connections.ts';
import type { Ledger } from './ledger.ts';
import { AlertsFirst } from './migrations/alerts-first.ts';
import { FirstTables } from './migrations/first-tables.ts';
import { TABLES } from './tables.ts';

const SCHEMA = { entities: TABLES, migrations: [FirstTables, AlertsFirst] };
/** Any number, so long as every release uses the same. */
const MIGRATION_LOCK = 0x48494c55;
const START_PATIENCE_MS = 60_000;
const CLOCK_CHECK_MS = 2000;
/** Not listening yet, or starting up or shutting down (PostgreSQL's class 57P). */
const MAY_PASS = /^(ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|57P0\d)$/;

/**
 * Set on each connection, since PgBouncer refuses them among the options that open it. The last frees the locks of an
 * orchestrator that vanished without closing its connections.
 */
const SESSION = `SET default_transaction_isolation = 'read committed'; SET statement_timeout = '25s';
  SET idle_in_transaction_session_timeout = '30s'`;

async function prepare(client: { query: (sql: string) => Promise<{ rows: Record<string, string>[] }> }): Promise<void> {
  await client.query(SESSION);
  const encoding = (await client.query('SHOW server_encoding')).rows[0]!.server_encoding!;
  // SQL_ASCII keeps whatever bytes it is given.
  if (!['UTF8', 'SQL_ASCII'].includes(encoding)) {
    throw new Error(`its encoding, ${encoding}, cannot hold every name. Create it with ENCODING 'UTF8'.`);
  }
}

/** Migrations may take long, so they get no deadline. */
async function postgresSource(settings: Settings, { patient = false } = {}): Promise<DataSource> {
  const { parseIntoClientConfig } = await import('pg-connection-string');
  const url = required(settings, 'databaseUrl');
  // The driver checks the certificate in these modes too, but says so in nine lines of plain text among the logs.
  const config = parseIntoClientConfig(
    url.includes('uselibpqcompat=true')
      ? url
      : url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)/, 'verify-full'),
  );
  const { host = '' } = config;
  // The driver's own default is no TLS, even where the server offers it.
  if (host !== '' && !host.startsWith('/') && !isLoopback(host)) config.ssl ??= true;
  if (config.ssl && settings.ca) {
    config.ssl = { ca: [...rootCertificates, settings.ca], ...(config.ssl === true ? {} : config.ssl) };
  }
  const source = new DataSource({
    type: 'postgres',
    ...SCHEMA,
    parseInt8: true,
    installExtensions: false,
    applicationName: 'hilum',
    connectTimeoutMS: 10_000,
    // A connection that breaks while idle is replaced.
    poolErrorHandler: () => undefined,
    extra: { ...config, keepAlive: true, onConnect: prepare, ...(!patient && { query_timeout: 30_000 }) },
  });
  try {
    return await source.initialize();
  } catch (cause) {
    const why = messageOf(cause) || ((cause as { code?: string }).code ?? '');
    throw new Error(`The database of HILUM_DATABASE_URL cannot be opened: ${why}`, { cause });
  }
}

async function whenUp({ settings, log }: Runtime, options?: { patient: boolean }): Promise<DataSource> {
  const until = Date.now() + START_PATIENCE_MS;
  for (let failures = 1; ; failures++) {
    try {
      return await postgresSource(settings, options);
    } catch (error) {
      const { code = '' } = ((error as Error).cause ?? {}) as { code?: string };
      if (!MAY_PASS.test(code) || Date.now() > until) throw error;
      log.warn({ cause: messageOf(error) }, 'Waiting for the database');
      await sleep(backOff(failures, { longest: 3000 }));
    }
  }
}

async function dueMigrations(source: DataSource): Promise<number> {
  return (await new MigrationExecutor(source).getPendingMigrations()).length;
}

/** Since PostgreSQL 15, only a database's owner may by default. */
async function requireRightToCreate(source: DataSource): Promise<void> {
  const [{ may }] = await source.query<[{ may: boolean | null }]>(
    "SELECT has_schema_privilege(current_schema(), 'CREATE') AS may",
  );
  if (!may)
    throw new UsageError('The user of HILUM_DATABASE_URL may not create tables. Make it the owner of the database.');
}

/** Safe to run from several processes at once. */
export async function migrate(runtime: Runtime): Promise<void> {
  const source = await whenUp(runtime, { patient: true });
  try {
    if ((await dueMigrations(source)) > 0) await requireRightToCreate(source);
    const runner = source.createQueryRunner();
    await runner.startTransaction();
    await runner.query(`SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    const applied = await new MigrationExecutor(source, runner).executePendingMigrations();
    await runner.commitTransaction();
    runtime.log.info({ applied: applied.map(({ name }) => name) }, 'The database is up to date');
  } finally {
    await source.destroy();
  }
}

export async function openPostgres(runtime: Runtime): Promise<Ledger> {
  if (runtime.settings.migrate) await migrate(runtime);
  const source = await whenUp(runtime);
  runtime.onStop('ledger', () => source.destroy());
  if ((await dueMigrations(source)) > 0) {
    throw new UsageError('The database is not up to date. Run "hilum orchestrator --migrate-only".');
  }
  const ledger = new PostgresLedger(source);
  const setClock = async (): Promise<void> => {
    const byMs = await ledger.setClock();
    if (byMs) runtime.log.warn({ byMs }, "This machine's clock differs from the database's, which Hilum follows");
  };
  await setClock();
  repeat(runtime, 'clock', CLOCK_CHECK_MS, setClock);
  return ledger;
}

export async function openSqlite(runtime: Runtime, path: string): Promise<Ledger> {
  // It holds patient details. SQLite gives its journal the same mode.
  closeSync(openSync(path, 'a', 0o600));
  const source = new DataSource({
    type: 'better-sqlite3',
    ...SCHEMA,
    driver: (await import('libsql')).default,
    database: path,
    // The whole process waits while another program holds the lock, so it is better to fail and try again.
    timeout: 250,
    enableWAL: true,
    migrationsRun: true,
    prepareDatabase: (database: { exec: (sql: string) => void }) => {
      database.exec('PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
    },
  });
  const ledger = new SqliteLedger(await source.initialize());
  runtime.onStop('ledger', () => ledger.close());
  return ledger;
}

/** For `hilum doctor`. */
export async function checkDatabase(settings: Settings): Promise<string> {
  const source = await postgresSource(settings);
  try {
    const due = await dueMigrations(source);
    if (due === 0) return 'Connected; the tables are up to date.';
    if (!settings.migrate)
      throw new UsageError('The tables are not up to date. Run "hilum orchestrator --migrate-only".');
    await requireRightToCreate(source);
    return 'Connected; the tables will be brought up to date when the orchestrator starts.';
  } finally {
    await source.destroy();
  }
}
