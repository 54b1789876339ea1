import pLimit from 'p-limit';
import type { DataSource } from 'typeorm';
import { Ledger, Session, type Work } from './ledger.ts';

export class PostgresLedger extends Ledger {
  constructor(private readonly source: DataSource) {
    super();
  }

  async use<T>(work: Work<T>): Promise<T> {
    const runner = this.source.createQueryRunner();
    const connection = (await runner.connect()) as { end: () => Promise<void> };
    try {
      return await work(new Session(runner, true));
    } catch (error) {
      // After a timeout, pg's pool would hand the connection on with its query unanswered and its transaction open.
      void connection.end();
      throw error;
    } finally {
      await runner.release();
    }
  }

  transaction<T>(work: Work<T>): Promise<T> {
    return this.use((session) => session.manager.transaction(() => work(session)));
  }

  scrub(): Promise<void> {
    return Promise.resolve();
  }
}

/**
 * All work is a transaction, begun and ended by `exec`, since after either of two faults SQLite would take writes and
 * commit none. libsql does not reset a prepared statement that has found the database locked, and TypeORM loses count
 * of its transactions when SQLite rolls one back by itself, as on a full disk.
 */
export class SqliteLedger extends Ledger {
  /** There is one connection, on which a second caller would join the first one's transaction. */
  private readonly turn = pLimit(1);

  constructor(private readonly source: DataSource) {
    super();
  }

  use<T>(work: Work<T>): Promise<T> {
    return this.turn(async () => {
      await this.exec('BEGIN IMMEDIATE');
      try {
        const result = await work(new Session(this.source.createQueryRunner(), false));
        await this.exec('COMMIT');
        return result;
      } catch (error) {
        await this.exec('ROLLBACK').catch(() => undefined);
        throw error;
      }
    });
  }

  transaction<T>(work: Work<T>): Promise<T> {
    return this.use(work);
  }

  scrub(): Promise<void> {
    return this.turn(() => this.exec('PRAGMA wal_checkpoint(TRUNCATE)'));
  }

  close(): Promise<void> {
    return this.turn(() => this.source.destroy());
  }

  private async exec(sql: string): Promise<void> {
    const connection = (await this.source.createQueryRunner().connect()) as { exec: (sql: string) => void };
    connection.exec(sql);
  }
}
