import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A released migration is never edited: a later change is another migration. */
export class FirstTables implements MigrationInterface {
  readonly name = 'FirstTables1798848000000';

  async up(runner: QueryRunner): Promise<void> {
    const postgres = runner.dataSource.options.type === 'postgres';
    // Keys compare byte by byte in both databases, which paging and prefix search rely on.
    const key = postgres ? 'text COLLATE "C"' : 'text';
    const serial = postgres ? 'bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY' : 'integer PRIMARY KEY AUTOINCREMENT';
    const ofStudy = `"studyUid" ${key} NOT NULL REFERENCES studies ON DELETE CASCADE`;
    // With these in the list's indexes, a filter passes over a study without reading it.
    const filters = 'priority, uncertain, overdue, "findingKeys"';
    const statements = `
      CREATE TABLE studies (
        "studyUid" ${key} PRIMARY KEY, lane text NOT NULL, revision integer NOT NULL, "changedAt" bigint NOT NULL,
        "arrivedAt" bigint NOT NULL, "triagedAt" bigint, state text NOT NULL DEFAULT 'pending', priority text,
        uncertain boolean NOT NULL DEFAULT false, overdue boolean NOT NULL DEFAULT false, rank integer NOT NULL,
        unread boolean NOT NULL, "readBy" text, "readAt" bigint, "findingKeys" text NOT NULL DEFAULT '',
        "patientKey" ${key}, "takenAt" ${key}, "packDigest" text, announced text,
        arrivals integer NOT NULL DEFAULT 1, "listAt" bigint, setbacks integer NOT NULL DEFAULT 0, "failingSince" bigint,
        "listingFault" text, reason text, findings text NOT NULL DEFAULT '[]', details text
      );
      CREATE INDEX studies_unread ON studies (rank, "arrivedAt", "studyUid", ${filters}, state, unread) WHERE unread;
      CREATE INDEX studies_arrived ON studies ("arrivedAt", "studyUid", ${filters}, "readAt");
      CREATE INDEX studies_failed ON studies ("arrivedAt", "studyUid") WHERE state = 'failed';
      CREATE INDEX studies_pending ON studies ("arrivedAt", "studyUid") WHERE state = 'pending';
      CREATE INDEX studies_changed ON studies ("changedAt");
      CREATE INDEX studies_patient ON studies ("patientKey", "takenAt");
      CREATE INDEX studies_due ON studies (lane, "listAt") WHERE "listAt" IS NOT NULL;

      CREATE TABLE terms (term ${key} NOT NULL, ${ofStudy}, PRIMARY KEY (term, "studyUid"));
      CREATE INDEX terms_study ON terms ("studyUid", term);

      CREATE TABLE images (
        ${ofStudy}, "sopInstanceUid" ${key} NOT NULL, "seriesUid" text NOT NULL, lane text NOT NULL, status text NOT NULL,
        device text NOT NULL, "createdAt" bigint NOT NULL, "finishedAt" bigint, "dueAt" bigint,
        attempt integer NOT NULL, "retriedAfter" integer NOT NULL, silences integer NOT NULL, setbacks integer NOT NULL,
        "failingSince" bigint, reason text, report text, analysis text,
        PRIMARY KEY ("studyUid", "sopInstanceUid")
      );
      CREATE INDEX images_due ON images (lane, "dueAt") WHERE "dueAt" IS NOT NULL;

      CREATE TABLE verdicts (
        ${ofStudy}, "sopInstanceUid" ${key} NOT NULL, finding text NOT NULL, "readerId" text NOT NULL,
        "readerName" text NOT NULL, verdict text NOT NULL, at bigint NOT NULL,
        PRIMARY KEY ("studyUid", "sopInstanceUid", finding, "readerId")
      );

      CREATE TABLE outbox (
        ${ofStudy}, channel text NOT NULL, revision integer NOT NULL, rank integer NOT NULL, "queuedAt" bigint NOT NULL,
        "dueAt" bigint NOT NULL, setbacks integer NOT NULL, event text NOT NULL,
        PRIMARY KEY ("studyUid", channel)
      );
      CREATE INDEX outbox_due ON outbox (channel, rank, "dueAt");

      CREATE TABLE tallies (
        day ${key} NOT NULL, device ${key} NOT NULL, kind ${key} NOT NULL, name ${key} NOT NULL, bin ${key} NOT NULL,
        count integer NOT NULL, PRIMARY KEY (kind, day, device, name, bin)
      );

      CREATE TABLE audit (
        id ${serial}, at bigint NOT NULL, action text NOT NULL, "userId" text, "userName" text, "studyUid" ${key}, detail text
      );
      CREATE INDEX audit_study ON audit ("studyUid", id) WHERE "studyUid" IS NOT NULL;
      CREATE INDEX audit_time ON audit (at);

      CREATE TABLE sessions (digest ${key} PRIMARY KEY, "expiresAt" bigint NOT NULL, "user" text NOT NULL);
      CREATE TABLE cursors (name ${key} PRIMARY KEY, value text NOT NULL)`;
    for (const statement of statements.split(';')) await runner.query(statement);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('To go back to an earlier release, restore a backup.'));
  }
}
