import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Ranks urgent studies above overdue ones, and indexes what few studies have, so that a filter need not pass them all. */
export class AlertsFirst implements MigrationInterface {
  readonly name = 'AlertsFirst1798934400000';

  async up(runner: QueryRunner): Promise<void> {
    const postgres = runner.dataSource.options.type === 'postgres';
    // An orchestrator of the last release may still be running. This waits for it once, so the two cannot deadlock.
    if (postgres) await runner.query('LOCK TABLE studies IN EXCLUSIVE MODE');
    const order = '"arrivedAt", "studyUid", priority, uncertain, overdue, "findingKeys", state, "readAt"';
    const keys = `replace(trim("findingKeys", '|'), '||', '","')`;
    const findings = postgres
      ? `json_array_elements_text(CAST('["' || ${keys} || '"]' AS json)) AS finding (value)`
      : `json_each('["' || ${keys} || '"]')`;
    const statements = `
      UPDATE studies SET rank = 5 - rank WHERE rank IN (2, 3);
      UPDATE outbox SET rank = 5 - rank WHERE rank IN (2, 3);

      INSERT INTO terms SELECT DISTINCT '|' || value || '|' || priority, "studyUid"
      FROM studies, ${findings} WHERE "findingKeys" <> '';
      CREATE INDEX studies_critical ON studies (${order}) WHERE priority = 'critical';
      CREATE INDEX studies_skipped ON studies (${order}) WHERE state = 'skipped';
      CREATE INDEX studies_uncertain ON studies (${order}) WHERE uncertain;
      CREATE INDEX studies_overdue ON studies (${order}) WHERE overdue;
      CREATE INDEX studies_read ON studies (${order}) WHERE "readAt" IS NOT NULL;
      CREATE INDEX audit_user ON audit ("userId", id) WHERE "userId" IS NOT NULL`;
    for (const statement of statements.split(';')) await runner.query(statement);
    // Release 0.1.0 goes on writing until a rolling upgrade has replaced it, with its own ranks and no such terms.
    if (postgres) {
      await runner.query(`
        CREATE FUNCTION alerts_first() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
          IF NEW.rank IN (2, 3) THEN NEW.rank := CASE WHEN NEW.overdue THEN 3 ELSE 2 END; END IF;
          INSERT INTO terms SELECT '|' || value || '|' || priority, "studyUid"
          FROM (SELECT NEW.*) AS study, ${findings} WHERE "findingKeys" <> '' ON CONFLICT DO NOTHING;
          RETURN NEW;
        END $$;
        CREATE TRIGGER alerts_first BEFORE UPDATE OF rank, priority, "findingKeys", details ON studies FOR EACH ROW
        WHEN (NEW.rank IN (2, 3) OR NEW."findingKeys" <> '') EXECUTE FUNCTION alerts_first()`);
    }
  }

  down(): Promise<void> {
    return Promise.reject(new Error('To go back to an earlier release, restore a backup.'));
  }
}
