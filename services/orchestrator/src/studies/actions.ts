import { findingKey, type User, type VerdictRequest } from '@hilum/core';
import { recordAction } from '../access/audit.ts';
import { ApiError } from '../api/problem.ts';
import { mayRetry, sendAgain } from '../flow/jobs.ts';
import { NO_SETBACKS } from '../flow/setbacks.ts';
import { reopen, type Change } from '../flow/study-change.ts';
import { Verdicts } from '../ledger/tables.ts';
import { verdictTally } from '../monitoring/tallies.ts';

/** A second reader's mark leaves the first one's in place. With no user, the mark is Hilum's own. */
export async function markRead({ session, study, now }: Change, user: User | undefined, read: boolean): Promise<void> {
  if (read === (study.readAt !== null)) return;
  if (read) Object.assign(study, { unread: false, readAt: now, readBy: user?.name ?? 'Hilum' });
  else reopen(study);
  await recordAction(session, { action: read ? 'read' : 'unread', user, studyUid: study.studyUid });
}

/** Lists the study afresh, and sends each image that failed or was skipped again. */
export async function retry({ session, study, images, now }: Change, user: User): Promise<void> {
  if (study.arrivals === 0) throw new ApiError(409, 'This file never reached the archive. Replace it in its folder.');
  for (const image of images.filter(mayRetry)) sendAgain(image, now);
  await recordAction(session, { action: 'retried', user, studyUid: study.studyUid, detail: study.reason?.message });
  Object.assign(study, NO_SETBACKS, { listAt: 0, listingFault: null, arrivals: study.arrivals + 1 });
}

export async function giveVerdict(
  { session, study, images, tallies, now }: Change,
  user: User,
  request: VerdictRequest,
): Promise<void> {
  const { sopInstanceUid, verdict } = request;
  const image = images.find((each) => each.sopInstanceUid === sopInstanceUid);
  if (!image) throw new ApiError(404, 'The study has no such image.');
  if (!image.analysis) throw new ApiError(409, 'That image has not been analysed.');
  const { findings } = image.analysis;
  const finding = findings.find(({ name }) => findingKey(name) === findingKey(request.finding));
  if (!finding) throw new ApiError(422, `The finding must be one of: ${findings.map(({ name }) => name).join(', ')}.`);

  const { manager } = session;
  const { studyUid } = study;
  const key = { studyUid, sopInstanceUid, finding: finding.name, readerId: user.id };
  const earlier = await manager.findOneBy(Verdicts, key);
  if ((earlier?.verdict ?? null) === verdict) return;
  if (earlier) {
    await manager.delete(Verdicts, key);
    tallies.push(verdictTally(study, image.device, finding, earlier.verdict, -1));
  }
  if (verdict) {
    await manager.insert(Verdicts, { ...key, readerName: user.name, verdict, at: now });
    tallies.push(verdictTally(study, image.device, finding, verdict, 1));
  }
  await recordAction(session, {
    action: 'verdict',
    user,
    studyUid,
    detail: `${finding.name}: ${verdict ?? 'withdrawn'}`,
  });
}
