import { UsageError } from '@hilum/core';
import type { InstanceRef } from '@hilum/dicom';
import Database from 'libsql';
import type { Condition } from './matching.ts';
import { columnsOf, folded, KEYWORDS, LEVELS, levelsDownTo, type Keyword, type Level } from './search-keys.ts';

/** An attribute that the file lacks is empty. */
export type IndexedValues = Record<Keyword, string>;
/** By keyword. */
export type Match = Partial<Record<string, string | number | null>>;

export interface StoredInstance extends InstanceRef {
  sopClassUid: string;
  /** A report or an overlay that Hilum made. */
  ownOutput: boolean;
}

export interface Description {
  instance: StoredInstance;
  values: IndexedValues;
  /** In JSON, for a file that would be costly to read for its metadata alone. */
  metadata?: string;
}

const VERSION = 1;
const MAX_STATEMENTS = 200;

const SCHEMA = `
  ${LEVELS.map(
    (level) => `CREATE TABLE IF NOT EXISTS ${level} (
      id INTEGER PRIMARY KEY,
      parent INTEGER ${level === 'studies' ? '' : `NOT NULL REFERENCES ${LEVELS[LEVELS.indexOf(level) - 1]!} ON DELETE CASCADE`},
      ${columnsOf(level)
        .map((column) => `"${column}" TEXT NOT NULL`)
        .join()}
    );`,
  ).join('')}
  CREATE UNIQUE INDEX IF NOT EXISTS study_uid ON studies (StudyInstanceUID);
  CREATE INDEX IF NOT EXISTS study_date ON studies (StudyDate);
  CREATE INDEX IF NOT EXISTS study_patient ON studies (PatientID);
  CREATE INDEX IF NOT EXISTS study_accession ON studies (AccessionNumber);
  CREATE UNIQUE INDEX IF NOT EXISTS series_in_study ON series (parent, SeriesInstanceUID);
  CREATE INDEX IF NOT EXISTS series_uid ON series (SeriesInstanceUID);
  CREATE UNIQUE INDEX IF NOT EXISTS instance_in_series ON instances (parent, SOPInstanceUID);
  CREATE INDEX IF NOT EXISTS instance_uid ON instances (SOPInstanceUID);
  CREATE TABLE IF NOT EXISTS metadata (id INTEGER PRIMARY KEY REFERENCES instances ON DELETE CASCADE, json TEXT);
  CREATE TABLE IF NOT EXISTS unannounced (id INTEGER PRIMARY KEY AUTOINCREMENT, instance TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS imports (path TEXT PRIMARY KEY, version TEXT NOT NULL) WITHOUT ROWID;`;

const SOURCES = {
  studies: 'studies',
  series: 'series JOIN studies ON studies.id = series.parent',
  instances: 'instances JOIN series ON series.id = instances.parent JOIN studies ON studies.id = series.parent',
};

const COUNTS = {
  studies: [
    `(SELECT group_concat(DISTINCT nullif(Modality, '')) FROM series WHERE parent = studies.id) AS ModalitiesInStudy`,
    '(SELECT count(*) FROM series WHERE parent = studies.id) AS NumberOfStudyRelatedSeries',
    `(SELECT count(*) FROM series JOIN instances ON instances.parent = series.id WHERE series.parent = studies.id)
      AS NumberOfStudyRelatedInstances`,
  ],
  series: ['(SELECT count(*) FROM instances WHERE parent = series.id) AS NumberOfSeriesRelatedInstances'],
  instances: [],
};

/** Finds instances by their attributes. The files are the archive: a lost index is built again from them. */
export class ArchiveIndex {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  /** It does not yet list the files that are there. */
  readonly isNew: boolean;

  constructor(path: string) {
    this.#database = new Database(path);
    this.#database.exec('PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON');
    this.#database.exec('PRAGMA secure_delete = ON');
    const version = this.#all<{ user_version: number }>('PRAGMA user_version')[0]!.user_version;
    if (version > VERSION)
      throw new UsageError('The archive was written by a later release of Hilum. Use that release.');
    this.isNew = version === 0;
    this.#database.exec(`PRAGMA synchronous = ${this.isNew ? 'NORMAL' : 'FULL'}; ${SCHEMA}`);
  }

  markComplete(): void {
    this.#database.exec(`PRAGMA synchronous = FULL; PRAGMA user_version = ${VERSION}`);
  }

  /** The instance and its announcement are committed together. A study keeps its first value of each attribute. */
  add({ instance, values, metadata }: Description): void {
    this.#database
      .transaction(() => {
        let parent: number | null = null;
        for (const level of LEVELS) parent = this.#upsert(level, parent, values);
        this.#all('INSERT OR REPLACE INTO metadata VALUES (?, ?)', parent, metadata ?? null);
        this.#all('INSERT INTO unannounced (instance) VALUES (?)', JSON.stringify(instance));
      })
      .immediate();
  }

  /** The latest study comes first, and within it what arrived first. A `limit` of -1 is none. */
  search(level: Level, conditions: readonly Condition[], limit = -1, offset = 0): Match[] {
    const columns = levelsDownTo(level).flatMap((owner) => KEYWORDS[owner].map((keyword) => `${owner}."${keyword}"`));
    const where = ['1', ...conditions.map(({ sql }) => sql)].join(' AND ');
    const order = levelsDownTo(level)
      .map((owner) => (owner === 'studies' ? 'studies.id DESC' : `${owner}.id`))
      .join();
    // The page is chosen first, so that only its rows are counted.
    const page = `SELECT ${level}.id FROM ${SOURCES[level]} WHERE ${where} ORDER BY ${order} LIMIT ? OFFSET ?`;
    return this.#all<Match>(
      `SELECT ${[...columns, ...COUNTS[level]].join()} FROM ${SOURCES[level]} WHERE ${level}.id IN (${page}) ORDER BY ${order}`,
      ...conditions.flatMap(({ values }) => values),
      limit,
      offset,
    );
  }

  /** The instances of a study, of a series, or the one named. */
  instances({ studyUid, seriesUid, sopInstanceUid }: Partial<InstanceRef> & { studyUid: string }): InstanceRef[] {
    return this.#all<InstanceRef>(
      `SELECT StudyInstanceUID AS studyUid, SeriesInstanceUID AS seriesUid, SOPInstanceUID AS sopInstanceUid
       FROM ${SOURCES.instances} WHERE StudyInstanceUID = ?
       ${seriesUid === undefined ? '' : 'AND SeriesInstanceUID = ?'}
       ${sopInstanceUid === undefined ? '' : 'AND SOPInstanceUID = ?'} ORDER BY series.id, instances.id`,
      ...[studyUid, seriesUid, sopInstanceUid].filter((uid) => uid !== undefined),
    );
  }

  metadataOf({ studyUid, seriesUid, sopInstanceUid }: InstanceRef): string | undefined {
    const sql = `SELECT json FROM ${SOURCES.instances} JOIN metadata ON metadata.id = instances.id
      WHERE StudyInstanceUID = ? AND SeriesInstanceUID = ? AND SOPInstanceUID = ?`;
    return this.#all<{ json: string | null }>(sql, studyUid, seriesUid, sopInstanceUid)[0]?.json ?? undefined;
  }

  patientOf(studyUid: string): string | undefined {
    const sql = 'SELECT PatientID FROM studies WHERE StudyInstanceUID = ?';
    return this.#all<{ PatientID: string }>(sql, studyUid)[0]?.PatientID;
  }

  removeStudy(studyUid: string): void {
    this.#all('DELETE FROM studies WHERE StudyInstanceUID = ?', studyUid);
    // Or the journal would still name the patient.
    this.#all('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  unannounced(limit: number): { id: number; instance: StoredInstance }[] {
    const rows = this.#all<{ id: number; instance: string }>('SELECT * FROM unannounced ORDER BY id LIMIT ?', limit);
    return rows.map(({ id, instance }) => ({ id, instance: JSON.parse(instance) as StoredInstance }));
  }

  markAnnouncedUpTo(id: number): void {
    this.#repeatable('DELETE FROM unannounced WHERE id <= ?', id);
  }

  wasImported(path: string, version: string): boolean {
    return this.#all('SELECT 1 FROM imports WHERE path = ? AND version = ?', path, version).length > 0;
  }

  markImported(path: string, version: string): void {
    this.#repeatable('INSERT OR REPLACE INTO imports VALUES (?, ?)', path, version);
  }

  close(): void {
    this.#statements.clear();
    this.#database.close();
  }

  #upsert(level: Level, parent: number | null, values: Record<string, string>): number {
    const columns = columnsOf(level);
    const row = columns.map((column) => values[column] ?? folded(values[column.replace('Folded', '')]!));
    const names = columns.map((column) => `"${column}"`);
    const filled = names.slice(1).map((name) => `${name} = iif(${name} = '', excluded.${name}, ${name})`);
    const sql = `INSERT INTO ${level} (parent, ${names.join()}) VALUES (?${',?'.repeat(names.length)})
      ON CONFLICT DO UPDATE SET ${filled.join()} RETURNING id`;
    return this.#all<{ id: number }>(sql, parent, ...row)[0]!.id;
  }

  /** A write whose loss in a power cut only means that something harmless is done twice, so it waits for no disk. */
  #repeatable(sql: string, ...values: (string | number)[]): void {
    this.#database.exec('PRAGMA synchronous = NORMAL');
    try {
      this.#all(sql, ...values);
    } finally {
      this.#database.exec('PRAGMA synchronous = FULL');
    }
  }

  #all<Row>(sql: string, ...values: (string | number | null)[]): Row[] {
    if (this.#statements.size >= MAX_STATEMENTS) this.#statements.clear();
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#database.prepare(sql));
    return this.#statements.get(sql)!.all(values) as Row[];
  }
}
