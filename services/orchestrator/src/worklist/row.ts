import type { WorklistRow } from '@hilum/core';
import type { StudyRecord } from '../ledger/tables.ts';

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function rowOf(study: StudyRecord): WorklistRow {
  const { studyUid, revision, lane, rank, state, findings, uncertain, overdue, triagedAt, readAt, readBy } = study;
  return {
    studyUid,
    patient: {},
    ...study.details,
    revision,
    lane,
    rank,
    arrivedAt: isoTime(study.arrivedAt),
    triagedAt: triagedAt === null ? undefined : isoTime(triagedAt),
    state,
    reason: study.reason ?? undefined,
    priority: study.priority ?? undefined,
    findings,
    uncertain,
    overdue,
    read: readAt === null ? undefined : { by: readBy ?? '', at: isoTime(readAt) },
  };
}
