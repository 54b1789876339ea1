import type { HistoryEntry, Study, Verdict } from '@hilum/core';
import { In, IsNull, LessThan, Not } from 'typeorm';
import { worstFindings } from '../flow/summary.ts';
import type { Session } from '../ledger/ledger.ts';
import { Audit, Images, Studies, Verdicts, type ImageRecord, type StudyRecord } from '../ledger/tables.ts';
import { isoTime, rowOf } from '../worklist/row.ts';

/** Who only looked is for the audit trail, which takes an admin. */
const SHOWN_ACTIONS = ['uploaded', 'delivered', 'read', 'unread', 'retried', 'verdict'];
const MAX_ACTIONS = 500;

export async function verdictsOf({ manager }: Session, studyUid: string): Promise<Verdict[]> {
  const records = await manager.find(Verdicts, { where: { studyUid }, order: { at: 'ASC' } });
  return records.map(({ sopInstanceUid, finding, verdict, readerId, readerName, at }) => ({
    sopInstanceUid,
    finding,
    verdict,
    readerId,
    by: readerName,
    at: isoTime(at),
  }));
}

async function historyOf(
  { manager }: Session,
  { studyUid, arrivedAt }: StudyRecord,
  images: ImageRecord[],
): Promise<HistoryEntry[]> {
  const where = { studyUid, action: In(SHOWN_ACTIONS) };
  const actions = await manager.find(Audit, { where, order: { id: 'DESC' }, take: MAX_ACTIONS });
  const entries = [
    { at: arrivedAt, action: 'arrived' },
    ...images.flatMap(({ finishedAt, status, reason, analysis }) =>
      finishedAt === null ? [] : { at: finishedAt, action: status, detail: analysis?.priority ?? reason?.message },
    ),
    ...actions.reverse().map(({ at, action, userName, detail }) => ({
      at,
      action,
      by: userName ?? undefined,
      detail: detail ?? undefined,
    })),
  ];
  return entries.sort((a, b) => a.at - b.at).map((entry) => ({ ...entry, at: isoTime(entry.at) }));
}

async function priorOf({ manager }: Session, { patientKey, takenAt }: StudyRecord): Promise<Study['prior']> {
  if (!patientKey || !takenAt) return undefined;
  const where = { patientKey, takenAt: LessThan(takenAt), priority: Not(IsNull()) };
  const prior = await manager.findOne(Studies, { where, order: { takenAt: 'DESC' } });
  if (!prior) return undefined;
  const { studyUid, details } = prior;
  const images = await manager.findBy(Images, { studyUid, status: 'analysed' });
  const pack = images[0]?.analysis?.pack;
  return (
    pack && {
      studyUid,
      studyDate: details?.studyDate,
      studyTime: details?.studyTime,
      pack,
      findings: worstFindings(images),
    }
  );
}

export async function studyDetail(session: Session, studyUid: string): Promise<Study | undefined> {
  const study = await session.manager.findOneBy(Studies, { studyUid });
  if (!study) return undefined;
  const images = await session.manager.find(Images, {
    where: { studyUid },
    order: { createdAt: 'ASC', sopInstanceUid: 'ASC' },
  });
  return {
    ...rowOf(study),
    images: images.map(({ seriesUid, sopInstanceUid, status, reason, analysis, report, device }) => ({
      seriesUid,
      sopInstanceUid,
      status,
      reason: reason ?? undefined,
      analysis: analysis ?? undefined,
      reportUid: report?.sopInstanceUid,
      device,
    })),
    verdicts: await verdictsOf(session, studyUid),
    history: await historyOf(session, study, images),
    prior: await priorOf(session, study),
  };
}
