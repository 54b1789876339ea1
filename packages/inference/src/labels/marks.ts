import { findingKey, keyOf } from '@hilum/core';
import { numberOf, quoted, type Sheet, type SheetRow } from './sheet.ts';
import { isPublicFinding, meansNoFinding, usualSpelling } from './spelling.ts';

/** Present, absent, uncertain, or `null` where nobody said. */
export type Label = 1 | 0 | -1 | null;

/** What a table says of its own findings, in either of its two forms. */
export interface Marks {
  /** Each with the row in which it is first named. */
  findings: { name: string; row: SheetRow }[];
  /** For each row of the sheet, a label for each finding. */
  labels: Label[][];
  /** The columns that the labels came from. */
  columns: number[];
}

type LabelSheet = Sheet<'labels' | 'uncertain'>;

const NOT_LABELLED = ['?', 'na', 'n/a', '#n/a', 'unlabelled', 'unlabeled', 'not labelled', 'not labeled'];

/** A blank is CheXpert's "not mentioned in the report", which both papers count as absent. */
const WORDS = new Map<string, Label>([
  ...['yes', 'y', 'true', 'present', 'positive', 'x'].map((word) => [word, 1] as const),
  ...['no', 'n', 'false', 'absent', 'negative', ''].map((word) => [word, 0] as const),
  ...['uncertain', 'u'].map((word) => [word, -1] as const),
  ...NOT_LABELLED.map((word) => [word, null] as const),
]);

function labelOf(cell: string): Label | undefined {
  const word = WORDS.get(cell.toLowerCase());
  if (word !== undefined) return word;
  return ([1, 0, -1] as const).find((label) => label === numberOf(cell));
}

function namesIn(list: string): string[] {
  return list
    .split(/[|;,\n]/)
    .map((name) => name.replace(/^[\s['"]+|[\s\]'"]+$/g, ''))
    .filter((name) => findingKey(name) !== '');
}

/** One column lists each image's findings, and another may list the uncertain ones. */
export function listedMarks(sheet: LabelSheet, ignored: ReadonlySet<string>): Marks {
  const seen = new Map<string, { name: string; row: SheetRow }>();
  const listed = sheet.rows.map((row) => {
    const list = sheet.exactCell(row, 'labels');
    if (NOT_LABELLED.includes(list.toLowerCase())) return undefined;
    const named = namesIn(list);
    const present = named.filter((name) => !meansNoFinding(name));
    const uncertain = namesIn(sheet.exactCell(row, 'uncertain')).filter((name) => !meansNoFinding(name));
    if (present.length > 0 && present.length < named.length) {
      throw sheet.mistake(row, `${quoted(list)} names a finding and also says that there is none. Keep one.`);
    }
    const marks = new Map<string, Label>();
    for (const name of [...present, ...uncertain]) {
      const key = findingKey(name);
      if (ignored.has(key)) continue;
      if (labelOf(name) !== undefined) {
        throw sheet.mistake(
          row,
          `${quoted(name)} is not a finding. List findings by name, head the column with its finding, or leave the column out with --ignore.`,
        );
      }
      marks.set(key, uncertain.includes(name) ? -1 : 1);
      if (!seen.has(key)) seen.set(key, { name: usualSpelling(name), row });
    }
    return marks;
  });
  const keys = [...seen.keys()].sort();
  return {
    findings: keys.map((key) => seen.get(key)!),
    labels: listed.map((marks) => keys.map((key) => (marks ? (marks.get(key) ?? 0) : null))),
    columns: [sheet.columns.labels, sheet.columns.uncertain].filter((column) => column !== undefined),
  };
}

/** Nearly all, so that one mistyped cell is reported and does not make the column something else. */
function holdsLabels(sheet: LabelSheet, column: number): boolean {
  const filled = sheet.rows.map(({ cells }) => cells[column] ?? '').filter(Boolean);
  return filled.filter((cell) => labelOf(cell) !== undefined).length > 0.8 * filled.length;
}

/** A column for each finding. Of the columns that are not `wanted`, those that look like labels count as findings. */
export function columnMarks(sheet: LabelSheet, wanted: readonly string[], ignored: ReadonlySet<string>): Marks {
  const { header } = sheet;
  const taken = new Set(Object.values(sheet.columns));
  const wantedKeys = new Set(wanted.map(findingKey));
  const columns = header.cells.flatMap((heading, column) => {
    if (taken.has(column) || keyOf(heading) === '' || ignored.has(findingKey(heading))) return [];
    return wantedKeys.has(findingKey(heading)) || isPublicFinding(heading) || holdsLabels(sheet, column) ? column : [];
  });
  const keys = columns.map((column) => findingKey(header.cells[column]!));
  const twice = columns.find((_, index) => keys.indexOf(keys[index]!) < index);
  if (twice !== undefined) {
    throw sheet.mistake(header, `${quoted(header.cells[twice]!)} repeats an earlier column's finding. Keep one.`);
  }
  const labels = sheet.rows.map((row) =>
    columns.map((column) => {
      const cell = row.cells[column];
      // A blank means absent, so a row that was cut short must not pass for blanks.
      if (cell === undefined) {
        throw sheet.mistake(
          row,
          `there are ${row.cells.length} cells under ${header.cells.length} headings. Complete the row.`,
        );
      }
      const label = labelOf(cell);
      if (label !== undefined) return label;
      throw sheet.mistake(
        row,
        `${quoted(cell)} under ${quoted(header.cells[column]!)} is not a label. Write 1, 0, -1 (uncertain) or ? (not labelled), or leave the column out with --ignore.`,
      );
    }),
  );
  const findings = columns.map((column) => ({ name: usualSpelling(header.cells[column]!), row: header }));
  return { findings, labels, columns };
}
