import type { StudyDetails } from '@hilum/core';
import type { Session } from '../ledger/ledger.ts';
import type { StudyRecord } from '../ledger/tables.ts';

/** Without case, accents or punctuation: "Müller^Anne-Marie" gives muller, anne and marie. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/[\p{M}'’]/gu, '');
  return plain.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** An identifier is also found without its separators, and by its number without prefix or leading zeros. */
export function termsOf({ patient, accessionNumber }: StudyDetails): string[] {
  const identifiers = [patient.id, accessionNumber].flatMap((identifier = '') => {
    const words = wordsOf(identifier);
    return [
      ...words,
      words.join(''),
      ...(identifier.match(/\d+/g) ?? []).flatMap((digits) => [digits, digits.replace(/^0+/, '')]),
    ];
  });
  return [...new Set([...wordsOf(patient.name ?? ''), ...identifiers])].filter(Boolean);
}

export async function indexForSearch(
  session: Session,
  { studyUid, details: old }: StudyRecord,
  details: StudyDetails,
): Promise<void> {
  if (old) await session.rows('DELETE FROM terms WHERE "studyUid" = ?', [studyUid]);
  await session.insert(
    'terms (term, "studyUid")',
    termsOf(details).map((term) => [term, studyUid]),
  );
}
