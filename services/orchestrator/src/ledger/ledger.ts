import type { EntityManager, QueryRunner } from 'typeorm';
import { Studies, type StudyRecord } from './tables.ts';

type Value = string | number | null;

/** One connection's view of the ledger. SQL given to it must suit PostgreSQL and SQLite alike. */
export class Session {
  readonly manager: EntityManager;

  constructor(
    private readonly runner: QueryRunner,
    private readonly postgres: boolean,
    /** The ledger's own. */
    readonly now: () => number,
  ) {
    this.manager = runner.manager;
  }

  /** Each `?` takes the next value. */
  async rows<Row>(sql: string, values: Value[] = []): Promise<Row[]> {
    let position = 0;
    const text = this.postgres ? sql.replace(/\?/g, () => `$${++position}`) : sql;
    // PostgreSQL refuses a NUL, and SQLite cuts the text there.
    const storable = values.map((value) => (typeof value === 'string' ? value.replaceAll('\0', ' ') : value));
    return (await this.runner.query(text, storable, true)).records as Row[];
  }

  /** `into` is a table with its columns, and `conflict` an ON CONFLICT clause. Rows are written in the order given. */
  async insert<Row>(into: string, rows: Value[][], conflict = ''): Promise<Row[]> {
    const results: Row[] = [];
    for (let start = 0; start < rows.length; start += 500) {
      const batch = rows.slice(start, start + 500);
      const tuples = batch.map((row) => `(${row.map(() => '?').join()})`).join();
      results.push(...(await this.rows<Row>(`INSERT INTO ${into} VALUES ${tuples} ${conflict}`, batch.flat())));
    }
    return results;
  }

  /**
   * Changes the rows that `choose` picks (WHERE, ORDER BY, LIMIT) and returns them, passing over any that another
   * orchestrator has in hand. `values` are those of `choose`, then those of `set`.
   */
  claim<Row>(
    query: { table: string; key: string; choose: string; set: string; give: string },
    values: Value[],
  ): Promise<Row[]> {
    const { table, key, choose, set, give } = query;
    const chosen = `SELECT ${key} FROM ${table} ${choose} ${this.postgres ? 'FOR UPDATE SKIP LOCKED' : ''}`;
    return this.rows(
      `WITH chosen AS MATERIALIZED (${chosen})
       UPDATE ${table} SET ${set} WHERE (${key}) IN (SELECT ${key} FROM chosen) RETURNING ${give}`,
      values,
    );
  }

  /** Every change to a study's images, verdicts or state starts here, so such changes take turns. */
  async lockStudy(studyUid: string): Promise<StudyRecord | undefined> {
    const query = this.manager.createQueryBuilder(Studies, 'study').where({ studyUid });
    if (this.postgres) query.setLock('for_no_key_update');
    return (await query.getOne()) ?? undefined;
  }
}

export type Work<T> = (session: Session) => Promise<T>;

export abstract class Ledger {
  /** How far the database's clock is ahead of this machine's. */
  protected skew = 0;

  /** For every time that is stored, or compared with one, so that orchestrators agree whatever their own clocks say. */
  readonly now = (): number => Date.now() + this.skew;

  /** Each statement may commit by itself. `work` must not call the ledger again, but use its session. */
  abstract use<T>(work: Work<T>): Promise<T>;

  abstract transaction<T>(work: Work<T>): Promise<T>;

  /** Clears what deleted rows have left behind, where that is not the database server's job. */
  abstract scrub(): Promise<void>;

  rows<Row>(sql: string, values?: Value[]): Promise<Row[]> {
    return this.use((session) => session.rows<Row>(sql, values));
  }
}
