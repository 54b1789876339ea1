import type {
  Analysis,
  Call,
  CalledFinding,
  ImageResult,
  Lane,
  Priority,
  Reason,
  StudyDetails,
  StudyState,
  StudyTriaged,
  User,
} from '@hilum/core';
import { EntitySchema, type EntitySchemaColumnOptions } from 'typeorm';

/** Milliseconds since 1970. */
type Time = number;

export interface StudyRecord {
  studyUid: string;
  lane: Lane;
  revision: number;
  changedAt: Time;
  arrivedAt: Time;
  triagedAt: Time | null;
  state: StudyState;
  priority: Priority | null;
  uncertain: boolean;
  overdue: boolean;
  rank: number;
  unread: boolean;
  readBy: string | null;
  readAt: Time | null;
  findingKeys: string;
  patientKey: string | null;
  /** YYYYMMDDHHMMSS. */
  takenAt: string | null;
  packDigest: string | null;
  /** The last result that was queued for delivery. */
  announced: { revision: number; priority: Priority | null; digest: string } | null;
  /** Counts announcements, so that one that comes during a listing is not lost. A refused file has none. */
  arrivals: number;
  /** When next to ask the archive for the study's images. */
  listAt: Time | null;
  setbacks: number;
  failingSince: Time | null;
  listingFault: Reason | null;
  reason: Reason | null;
  findings: CalledFinding[];
  details: StudyDetails | null;
}

export interface ImageRecord {
  studyUid: string;
  sopInstanceUid: string;
  seriesUid: string;
  lane: Lane;
  status: ImageResult['status'];
  device: string;
  createdAt: Time;
  finishedAt: Time | null;
  /** When next to send the job. */
  dueAt: Time | null;
  attempt: number;
  /** Refusals of attempts up to this one came before a person asked for a retry. */
  retriedAfter: number;
  /** Sendings since the last reply. */
  silences: number;
  setbacks: number;
  failingSince: Time | null;
  reason: Reason | null;
  report: StudyTriaged['reports'][number] | null;
  analysis: Analysis | null;
}

export interface VerdictRecord {
  studyUid: string;
  sopInstanceUid: string;
  finding: string;
  readerId: string;
  readerName: string;
  verdict: Call;
  at: Time;
}

export interface AuditRecord {
  id: number;
  at: Time;
  action: string;
  userId: string | null;
  userName: string | null;
  studyUid: string | null;
  detail: string | null;
}

export interface SessionRecord {
  digest: string;
  expiresAt: Time;
  user: User;
}

/** The migrations alone define the tables. These say only how each column's value is read and written. */
const key = { type: 'text', primary: true } as const;
const text = { type: 'text' } as const;
const number = { type: 'bigint' } as const;
const boolean = { type: 'boolean' } as const;
const json = { type: 'simple-json' } as const;

function table<Row>(name: string, columns: Record<keyof Row, EntitySchemaColumnOptions>): EntitySchema<Row> {
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- TypeORM declares its options as a class
  return new EntitySchema<Row>({ name, tableName: name, columns });
}

export const Studies = table<StudyRecord>('studies', {
  studyUid: key,
  lane: text,
  revision: number,
  changedAt: number,
  arrivedAt: number,
  triagedAt: number,
  state: text,
  priority: text,
  uncertain: boolean,
  overdue: boolean,
  rank: number,
  unread: boolean,
  readBy: text,
  readAt: number,
  findingKeys: text,
  patientKey: text,
  takenAt: text,
  packDigest: text,
  announced: json,
  arrivals: number,
  listAt: number,
  setbacks: number,
  failingSince: number,
  listingFault: json,
  reason: json,
  findings: json,
  details: json,
});

export const Images = table<ImageRecord>('images', {
  studyUid: key,
  sopInstanceUid: key,
  seriesUid: text,
  lane: text,
  status: text,
  device: text,
  createdAt: number,
  finishedAt: number,
  dueAt: number,
  attempt: number,
  retriedAfter: number,
  silences: number,
  setbacks: number,
  failingSince: number,
  reason: json,
  report: json,
  analysis: json,
});

export const Verdicts = table<VerdictRecord>('verdicts', {
  studyUid: key,
  sopInstanceUid: key,
  finding: key,
  readerId: key,
  readerName: text,
  verdict: text,
  at: number,
});

export const Audit = table<AuditRecord>('audit', {
  id: { type: 'integer', primary: true, generated: true },
  at: number,
  action: text,
  userId: text,
  userName: text,
  studyUid: text,
  detail: text,
});

export const Sessions = table<SessionRecord>('sessions', { digest: key, expiresAt: number, user: json });
export const Cursors = table<{ name: string; value: string }>('cursors', { name: key, value: text });

export const TABLES = [Studies, Images, Verdicts, Audit, Sessions, Cursors];
