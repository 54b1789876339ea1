import { findingKey, type StudyDetails } from '@hilum/core';
import type { Session } from '../ledger/ledger.ts';
import type { StudyRecord } from '../ledger/tables.ts';

/** Without case, accents or punctuation: "Müller^Anne-Marie" gives muller, anne and marie. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/[\p{M}'’]/gu, '');
  return plain.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** An identifier is also found without its separators, and by its number without prefix or leading zeros. */
function termsOf({ patient, accessionNumber }: StudyDetails): string[] {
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

/** The bars keep it apart from every word, and from a longer finding that begins alike. */
export function findingTerm(name: string): string {
  return `|${findingKey(name)}|`;
}

export async function indexForSearch(session: Session, before: StudyRecord, study: StudyRecord): Promise<void> {
  const [old, terms] = [before, study].map(({ details, findings, priority }) => [
    ...(details ? termsOf(details) : []),
    // Some findings never come with some priorities, which a search for both then sees at once.
    ...findings.map(({ name }) => `${findingTerm(name)}${priority}`),
  ]) as [string[], string[]];
  const { studyUid } = study;
  for (const term of old.filter((each) => !terms.includes(each))) {
    await session.rows('DELETE FROM terms WHERE term = ? AND "studyUid" = ?', [term, studyUid]);
  }
  const fresh = terms.filter((term) => !old.includes(term)).map((term) => [term, studyUid]);
  await session.insert('terms (term, "studyUid")', fresh, 'ON CONFLICT DO NOTHING');
}
