import pLimit from 'p-limit';
import type { DataSource } from 'typeorm';
import { Ledger, Session, type Work } from './ledger.ts';

/** Less than this is left alone, so that time does not jitter between machines that agree. */
const CLOCK_TOLERANCE_MS = 400;

export class PostgresLedger extends Ledger {
  constructor(private readonly source: DataSource) {
    super();
  }

  async use<T>(work: Work<T>): Promise<T> {
    const runner = this.source.createQueryRunner();
    const connection = (await runner.connect()) as { end: () => Promise<void> };
    try {
      return await work(new Session(runner, true, this.now));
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

  /** Sets `now` by the database's clock, and gives the correction. */
  setClock(): Promise<number> {
    return this.use(async (session) => {
      const asked = this.now();
      const sql = 'SELECT CAST(1000 * extract(epoch FROM clock_timestamp()) AS bigint) AS time';
      const { time } = (await session.rows<{ time: number }>(sql))[0]!;
      // The database read its clock at some moment between the question and the answer.
      const error = time - Math.min(Math.max(time, asked), this.now());
      if (Math.abs(error) < CLOCK_TOLERANCE_MS) return 0;
      this.skew += error;
      return error;
    });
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
        const result = await work(new Session(this.source.createQueryRunner(), false, this.now));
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
