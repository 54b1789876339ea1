import { basename } from 'node:path';
import type { Reason } from '@hilum/core';
import { derivedUid } from '@hilum/dicom';
import type { Context } from '../context.ts';
import { changeStudy, reopen } from './study-change.ts';

const INTO = 'studies ("studyUid", lane, unread, revision, rank, "changedAt", "arrivedAt", arrivals)';

function uidOf(path: string): string {
  return derivedUid('refused file', path);
}

/** A watched file that the archive will not take has no study, so it is listed by itself: failed, and never announced. */
export async function listRefusedFile(context: Context, path: string, reason: Reason): Promise<void> {
  const [studyUid, now] = [uidOf(path), context.ledger.now()];
  await context.ledger.use((session) =>
    session.insert(INTO, [[studyUid, 'live', 1, 1, 0, now, now, 0]], 'ON CONFLICT DO NOTHING'),
  );
  await changeStudy(context, studyUid, ({ study }) => {
    // Every start refuses the file again.
    if (study.listingFault?.message !== reason.message) reopen(study);
    study.listingFault = reason;
    study.details = { patient: {}, description: basename(path).replace(/[\p{Cc}\p{Cs}]/gu, ' ') };
  });
}

/** Takes a file's row, if it has one, off the unread list once the file has been taken in. */
export async function clearRefusedFile(context: Context, path: string): Promise<void> {
  await changeStudy(context, uidOf(path), ({ study, now }) => {
    const message = 'This file was refused at first, and has since been taken in.';
    Object.assign(study, { unread: false, readAt: now, readBy: 'Hilum' });
    study.listingFault &&= { ...study.listingFault, message };
  });
}
