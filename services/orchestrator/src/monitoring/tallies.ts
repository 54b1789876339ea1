import { DRIFT_MEASURES, type Call, type ImageOutcome } from '@hilum/core';
import { dayOf } from '../days.ts';
import type { Session } from '../ledger/ledger.ts';
import type { ImageRecord, StudyRecord } from '../ledger/tables.ts';

/** A count for one day and device. Tallies name no patient or study, so they outlive the retention. */
export type Tally = [kind: string, day: string, device: string, name: string, bin: string, count: number];

/** Each turnaround bin is this many times as long as the one before. */
export const TURNAROUND_STEP = 1.2;

export function driftKind(measure: string, packDigest: string): string {
  return `${measure} ${packDigest.slice(0, 16)}`;
}

/** A back-filled study counts on its own date, where it does not pass for today's drift. */
function studyDay({ lane, takenAt, arrivedAt }: StudyRecord): string {
  return lane === 'backfill' && takenAt ? takenAt.replace(/^(....)(..)(..).*/, '$1-$2-$3') : dayOf(arrivedAt);
}

function counter(study: StudyRecord, device: string): (kind: string, name: string, bin?: string | number) => Tally {
  const day = studyDay(study);
  return (kind, name, bin = '') => [kind, day, device, name, String(bin), 1];
}

export function studyTallies(study: StudyRecord, images: readonly ImageRecord[]): Tally[] {
  const { state, priority, uncertain, lane, arrivedAt, triagedAt } = study;
  const one = counter(study, (images.find(({ analysis }) => analysis) ?? images[0])?.device ?? '');
  const bin = Math.round(Math.log(Math.max(1, triagedAt! - arrivedAt)) / Math.log(TURNAROUND_STEP));
  return [
    one('study', state),
    ...(priority ? [one('study', priority)] : []),
    ...(uncertain ? [one('study', 'uncertain')] : []),
    ...(lane === 'live' && state === 'triaged' ? [one('study', 'turnaround', bin)] : []),
  ];
}

/** For an image that has just finished. */
export function imageTallies(
  study: StudyRecord,
  { status, reason, analysis, device }: ImageRecord,
  outcome?: ImageOutcome,
): Tally[] {
  const one = counter(study, device);
  if (!analysis || status !== 'analysed') return reason ? [one('reason', reason.code, status)] : [];
  const deciles = outcome?.status === 'analysed' ? outcome.deciles : undefined;
  return [
    ...analysis.findings.map(({ name, call }) => one('call', name, call)),
    ...Object.entries(deciles ?? {}).flatMap(([name, places]) =>
      DRIFT_MEASURES.map((measure) => one(driftKind(measure, analysis.pack.digest), name, places[measure])),
    ),
  ];
}

export function verdictTally(
  study: StudyRecord,
  device: string,
  finding: { name: string; call: Call },
  verdict: Call,
  count: number,
): Tally {
  return ['verdict', studyDay(study), device, finding.name, `${finding.call} ${verdict}`, count];
}

export async function addTallies(session: Session, tallies: readonly Tally[]): Promise<void> {
  const sums = new Map<string, Tally>();
  for (const tally of tallies) {
    const key = JSON.stringify(tally.slice(0, 5));
    sums.set(key, tally.with(5, tally[5] + (sums.get(key)?.[5] ?? 0)) as Tally);
  }
  // Sorted, so that two orchestrators lock rows in the same order.
  const rows = [...sums.keys()].sort().map((key) => sums.get(key)!);
  const add = 'ON CONFLICT (kind, day, device, name, bin) DO UPDATE SET count = tallies.count + excluded.count';
  await session.insert('tallies (kind, day, device, name, bin, count)', rows, add);
}
