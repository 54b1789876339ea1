import { isDeepStrictEqual } from 'node:util';
import { byImportance, CALLS, mostUrgent, type CalledFinding, type Reason, type TriageRule } from '@hilum/core';
import type { ImageRecord, StudyRecord } from '../ledger/tables.ts';

type Summary = Pick<StudyRecord, 'state' | 'reason' | 'priority' | 'uncertain' | 'findings' | 'packDigest'>;
type Image = Pick<ImageRecord, 'status' | 'reason' | 'analysis'>;

/** A study that holds nothing else is no chest radiograph at all. From the most telling reason to the least. */
const NOT_A_CHEST = ['other-body-part', 'other-modality', 'not-an-image', 'no-pixels', 'own-output'];

export function isNoChest(reason: Reason | null): boolean {
  return NOT_A_CHEST.includes(reason?.code ?? '');
}

/** Each finding once, from the image where it is worst. */
export function worstFindings(images: readonly Image[]): CalledFinding[] {
  const worst = new Map<string, CalledFinding>();
  for (const { name, call, probability } of images.flatMap(({ analysis }) => analysis?.findings ?? [])) {
    const held = worst.get(name);
    const gain = held ? CALLS.indexOf(held.call) - CALLS.indexOf(call) || probability - held.probability : 1;
    if (gain > 0) worst.set(name, { name, call, probability });
  }
  return [...worst.values()];
}

function standingOf(
  { listAt, listingFault }: Pick<StudyRecord, 'listAt' | 'listingFault'>,
  images: readonly Image[],
): Pick<Summary, 'state' | 'reason'> {
  const having = (status: Image['status']): Image[] => images.filter((image) => image.status === status);
  const reasons = (status: Image['status']): Reason[] => having(status).flatMap(({ reason }) => reason ?? []);
  if (having('pending').length > 0) return { state: 'pending', reason: reasons('pending')[0] ?? null };
  if (images.length === 0 && listAt !== null) return { state: 'pending', reason: listingFault };
  const failure = reasons('failed')[0] ?? (listAt === null ? listingFault : null);
  if (failure) return { state: 'failed', reason: failure };
  if (having('analysed').length > 0) return { state: 'triaged', reason: null };
  const [telling] = reasons('skipped').sort((a, b) => NOT_A_CHEST.indexOf(a.code) - NOT_A_CHEST.indexOf(b.code));
  return { state: 'skipped', reason: telling ?? null };
}

/** A study takes its worst image. Only another patient's analysis is withdrawn, so its priority does not fall. */
export function summaryOf(
  study: Pick<StudyRecord, 'listAt' | 'listingFault' | 'findings'>,
  images: readonly Image[],
  rules: readonly TriageRule[],
): Summary {
  const analyses = images.flatMap(({ analysis }) => analysis ?? []);
  const flagged = worstFindings(images).filter(({ call }) => call !== 'absent');
  return {
    ...standingOf(study, images),
    priority: analyses.length > 0 ? mostUrgent(analyses.map(({ priority }) => priority)) : null,
    uncertain: analyses.some(({ uncertain }) => uncertain),
    // Another order, under other rules or in another release, would count as a new result and be sent again.
    findings: isDeepStrictEqual(new Set(flagged), new Set(study.findings))
      ? study.findings
      : byImportance(flagged, rules),
    packDigest: analyses.at(-1)?.pack.digest ?? null,
  };
}
