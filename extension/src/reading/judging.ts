import type { Call, Finding, Study, Verdict } from '@hilum/core';
import { knownStudy, readerId } from '../orchestrator/queries.ts';
import { giveVerdict, useUnsaved, type UnsavedVerdict } from '../orchestrator/verdicts.ts';
import { findingsOf, type DatedReport } from './reports.ts';
import { reportIn, selectedFinding, stepFinding, useReading } from './store.ts';

interface Standing {
  /** This reader's answer, saved or not. */
  own?: Call;
  saving: boolean;
  /** Everyone's, less one of this reader's that is being replaced. */
  saved: Verdict[];
}

export function standingOf(
  study: Study | null | undefined,
  unsaved: readonly UnsavedVerdict[],
  { source }: DatedReport,
  name: string,
): Standing {
  const isOnFinding = ({ sopInstanceUid, finding }: Verdict | UnsavedVerdict): boolean =>
    sopInstanceUid === source.sopInstanceUid && finding === name;
  const isOwn = (verdict: Verdict): boolean => verdict.readerId === readerId();
  const saved = study?.verdicts.filter(isOnFinding) ?? [];
  const latest = unsaved.findLast(isOnFinding);
  if (!latest) return { own: saved.find(isOwn)?.verdict, saving: false, saved };
  return { own: latest.verdict ?? undefined, saving: true, saved: saved.filter((verdict) => !isOwn(verdict)) };
}

/** A click on the prior, to window it, must not send the next answers there. */
function isBeingRead({ source }: DatedReport): boolean {
  return source.studyUid === useReading.getState().studyUid;
}

/** The orchestrator keeps verdicts only on what it has analysed itself. */
export function canJudge(study: Study | null | undefined, report: DatedReport, name: string): boolean {
  const image = study?.images.find(({ sopInstanceUid }) => sopInstanceUid === report.source.sopInstanceUid);
  return isBeingRead(report) && Boolean(image?.analysis?.findings.some((finding) => finding.name === name));
}

/** Giving the same verdict again withdraws it. Returns whether one now stands. */
export function judge(report: DatedReport, { name }: Finding, verdict: Call): boolean {
  const { studyUid, sopInstanceUid } = report.source;
  const stands = standingOf(knownStudy(studyUid), useUnsaved.getState().verdicts, report, name).own !== verdict;
  giveVerdict(studyUid, { sopInstanceUid, finding: name, verdict: stands ? verdict : null });
  return stands;
}

export function judgeSelected(verdict: Call): void {
  const reading = useReading.getState();
  const [report, finding] = [reportIn(reading), selectedFinding(reading)];
  if (!report || !finding || !isBeingRead(report)) return;
  const { flagged } = findingsOf(report);
  const hasNext = flagged.includes(finding) && finding !== flagged.at(-1);
  if (judge(report, finding, verdict) && hasNext) stepFinding(1);
}
