import { findingKey, keyOf } from '@hilum/core';
import { distance } from 'fastest-levenshtein';
import { quoted, type Sheet, type SheetRow } from './sheet.ts';

/** ChestX-ray14's findings, then those that only CheXpert has or spells its own way. */
export const PUBLIC_FINDINGS = [
  ...['Atelectasis', 'Cardiomegaly', 'Consolidation', 'Edema', 'Effusion', 'Emphysema', 'Fibrosis', 'Hernia'],
  ...['Infiltration', 'Mass', 'Nodule', 'Pleural_Thickening', 'Pneumonia', 'Pneumothorax'],
  ...['Enlarged Cardiomediastinum', 'Fracture', 'Lung Lesion', 'Lung Opacity', 'Pleural Effusion', 'Pleural Other'],
  ...['Support Devices', 'No Finding'],
];

const PUBLIC_KEYS = new Set(PUBLIC_FINDINGS.map(findingKey));

export function isPublicFinding(name: string): boolean {
  return PUBLIC_KEYS.has(findingKey(name));
}

export function meansNoFinding(name: string): boolean {
  return ['nofinding', 'nofindings', 'normal', 'none'].includes(keyOf(name));
}

export function usualSpelling(name: string): string {
  return PUBLIC_FINDINGS.find((usual) => keyOf(usual) === keyOf(name)) ?? name;
}

/** The finding that `name` may stand for without being it: "Efusion", or "left effusion". */
function lookalike(name: string, findings: readonly string[]): string | undefined {
  const key = findingKey(name);
  if (isPublicFinding(name) || findings.some((finding) => findingKey(finding) === key)) return undefined;
  return findings.find((finding) => {
    const other = findingKey(finding);
    return (
      distance(key, other) <= Math.min(2, Math.floor(other.length / 4)) || (other.length > 3 && key.includes(other))
    );
  });
}

/** A misspelt finding would otherwise count as absent without a word. */
export function checkSpelling(
  sheet: Pick<Sheet<string>, 'mistake'>,
  named: readonly { name: string; row: SheetRow }[],
  known: readonly string[],
  ignore: readonly string[] = [],
): void {
  for (const { name, row } of named) {
    const meant = lookalike(name, known);
    if (meant === undefined || ignore.some((ignored) => findingKey(ignored) === findingKey(name))) continue;
    throw sheet.mistake(
      row,
      `${quoted(name)} is not a known finding. Write ${quoted(meant)} if you mean that, or leave it out with --ignore ${quoted(name)}.`,
    );
  }
}
