import { findingKey, refused, UsageError, type FindingSpec, type Refused } from '@hilum/core';
import { locateImages } from './image-files.ts';
import { columnMarks, listedMarks, type Label, type Marks } from './marks.ts';
import { IMAGE_HEADINGS, keyOf, numberOf, quoted, readSheet, type Sheet, type SheetRow } from './sheet.ts';
import { checkSpelling, meansNoFinding, PUBLIC_FINDINGS } from './spelling.ts';

const HEADINGS = {
  name: IMAGE_HEADINGS,
  labels: ['labels', 'findinglabels', 'findings', 'findinglabel', 'finding', 'label'],
  uncertain: ['uncertain', 'uncertainlabels'],
  split: ['split'],
  weight: ['weight'],
  patient: ['patient', 'patientid', 'subjectid'],
  view: ['view', 'viewposition', 'appa'],
  projection: ['frontallateral'],
  age: ['age', 'patientage'],
  sex: ['sex', 'gender', 'patientsex', 'patientgender'],
  followUp: ['followup'],
};

type LabelSheet = Sheet<keyof typeof HEADINGS>;
type Wanted = readonly Pick<FindingSpec, 'name' | 'parent'>[];

export interface LabelRow {
  name: string;
  /** The image's file, or why it will not be read. */
  source: string | Refused;
  patient: string;
  /** In lower case. */
  split?: string;
  weight?: number;
  view?: string;
  age?: number;
  sex?: 'F' | 'M';
  /** In the order of the table's `findings`. */
  labels: Label[];
  /** Every column but the name, labels, patient, split and weight, by its heading. */
  extra: Record<string, string>;
}

export interface LabelTable {
  findings: string[];
  /** Those that the table does not name. A parent among them has its children's labels, and any other has none. */
  unnamed: string[];
  rows: LabelRow[];
  /** The splits of the whole table, chosen or not. */
  splits: string[];
  /** What was left out or assumed, for the user to see. */
  notes: string[];
}

export interface TableOptions {
  images?: string;
  /** Splits to keep, with commas between; or a choice among those that the table has, where '' is "no split". */
  split?: string | ((splits: string[]) => string[]);
  /** The findings to give labels for; by default, the table's own. */
  findings?: Wanted;
  /** Labels or columns that are not to be read as findings. */
  ignore?: readonly string[];
}

/** Where the table does not name a parent finding, it is present if any of its children is. */
function anyOf(labels: Label[]): Label {
  const settled = ([1, -1, null] as const).find((label) => labels.includes(label));
  return labels.length === 0 ? null : settled === undefined ? 0 : settled;
}

function aligner(marks: Marks, wanted: Wanted): (labels: Label[]) => Label[] {
  const keys = marks.findings.map(({ name }) => findingKey(name));
  const sourcesOf = (name: string): number[] => {
    const own = keys.indexOf(findingKey(name));
    return own >= 0 ? [own] : wanted.filter(({ parent }) => parent === name).flatMap((child) => sourcesOf(child.name));
  };
  const sources = wanted.map(({ name }) => sourcesOf(name));
  return (labels) => sources.map((from) => anyOf(from.map((index) => labels[index] ?? null)));
}

function weightOf(sheet: LabelSheet, row: SheetRow): number | undefined {
  const cell = sheet.cell(row, 'weight');
  if (cell === '') return undefined;
  if (numberOf(cell) >= 0) return numberOf(cell);
  throw sheet.mistake(row, `the weight ${quoted(cell)} is not a number of 0 or more. Correct it, or leave it blank.`);
}

/** The first release of ChestX-ray14 writes ages as DICOM does, "058Y", and a few are in the hundreds. */
function ageOf(cell: string): number | undefined {
  const age = numberOf(cell.replace(/\s*y(ears?)?$/i, ''));
  return age >= 0 && age <= 120 ? age : undefined;
}

function sexOf(cell: string): LabelRow['sex'] {
  if (/^(f|female|w|woman)$/i.test(cell)) return 'F';
  return /^(m|male|man)$/i.test(cell) ? 'M' : undefined;
}

/** CheXpert and ChestX-ray14 put the patient in the image's name. */
function patientOf(sheet: LabelSheet, row: SheetRow, name: string): string {
  return sheet.cell(row, 'patient') || (/patient\d+(?=\/)|\b\d{8}(?=_\d{3}\.)/.exec(name)?.[0] ?? name);
}

function splitOf(sheet: LabelSheet, row: SheetRow): string {
  return sheet.cell(row, 'split').toLowerCase();
}

function chosenSplits({ file }: LabelSheet, splits: string[], choice: TableOptions['split']): string[] {
  if (choice === undefined) return splits;
  if (typeof choice === 'function') return choice(splits);
  const chosen = choice.split(',').map((split) => split.trim().toLowerCase());
  const unknown = chosen.find((split) => !splits.includes(split));
  if (unknown === undefined) return chosen;
  const known = splits.filter(Boolean).map(quoted).join(', ');
  throw new UsageError(
    `${file} has no split ${quoted(unknown)}. It has ${known || 'no "split" column, so drop --split'}.`,
  );
}

/** Indices of the rows, less those that repeat an earlier one. */
function distinctRows(sheet: LabelSheet, marks: Marks): number[] {
  const first = new Map<string, number>();
  const said = (index: number): string => [splitOf(sheet, sheet.rows[index]!), ...marks.labels[index]!].join();
  sheet.rows.forEach((row, index) => {
    const name = sheet.imageName(row);
    const earlier = first.get(name);
    if (earlier === undefined) first.set(name, index);
    else if (said(earlier) !== said(index)) {
      throw sheet.mistake(
        row,
        `${quoted(name)} is also on line ${sheet.rows[earlier]!.line}, with other labels or another split. Keep one row for each image.`,
      );
    }
  });
  return [...first.values()];
}

function sourceOf(sheet: LabelSheet, row: SheetRow, path: string | undefined): LabelRow['source'] {
  if (
    [sheet.cell(row, 'projection'), sheet.cell(row, 'view')].some((view) => /^(lat|lateral|ll|rl)$/.test(keyOf(view)))
  ) {
    return refused({ code: 'lateral-view', message: 'The table says that this is a lateral view.' });
  }
  return path ?? refused({ code: 'unreadable-file', message: `The file on line ${row.line} was not found.` });
}

/** Reads Hilum's, ChestX-ray14's and CheXpert's label tables, and finds their images. */
export async function readLabelTable(path: string, options: TableOptions = {}): Promise<LabelTable> {
  const sheet = await readSheet(path, HEADINGS);
  const ignored = new Set(options.ignore?.map(findingKey));
  const asked = options.findings?.map(({ name }) => name);
  const marks = sheet.columns.labels === undefined ? columnMarks(sheet, asked ?? [], ignored) : listedMarks(sheet);
  const named = marks.findings.filter(({ name }) => !ignored.has(findingKey(name)) && !meansNoFinding(name));
  checkSpelling(sheet, named, asked ?? PUBLIC_FINDINGS);
  const wanted = options.findings ?? named;
  const align = aligner(marks, wanted);

  const distinct = distinctRows(sheet, marks);
  const splits = [...new Set(sheet.rows.map((row) => splitOf(sheet, row)))];
  const chosen = new Set(chosenSplits(sheet, splits, options.split));
  const kept = distinct.filter((index) => chosen.has(splitOf(sheet, sheet.rows[index]!)));
  const names = kept.map((index) => sheet.imageName(sheet.rows[index]!));
  const paths = locateImages(names, path, options.images);
  const { columns, header } = sheet;
  const read = new Set([columns.name, columns.patient, columns.split, columns.weight, ...marks.columns]);
  const others = [...header.cells.entries()].filter(([column, heading]) => heading !== '' && !read.has(column));

  const rows = kept.map((index, position): LabelRow => {
    const row = sheet.rows[index]!;
    return {
      name: names[position]!,
      source: sourceOf(sheet, row, paths[position]),
      patient: patientOf(sheet, row, names[position]!),
      split: splitOf(sheet, row) || undefined,
      weight: weightOf(sheet, row),
      view: keyOf(sheet.cell(row, 'view')).toUpperCase() || undefined,
      age: ageOf(sheet.cell(row, 'age')),
      sex: sexOf(sheet.cell(row, 'sex')),
      labels: align(marks.labels[index]!),
      extra: Object.fromEntries(others.map(([column, heading]) => [heading, row.cells[column] ?? ''])),
    };
  });

  const wantedKeys = new Set(wanted.map(({ name }) => findingKey(name)));
  const unused = named.filter(({ name }) => !wantedKeys.has(findingKey(name))).map(({ name }) => quoted(name));
  const repeats = sheet.rows.length - distinct.length;
  const notes = [
    unused.length > 0 && `Labels that are not among the findings in use were left out: ${unused.join(', ')}.`,
    repeats > 0 && `Rows that repeat an earlier row were counted once: ${repeats}.`,
  ].filter((note) => note !== false);
  const findings = wanted.map(({ name }) => name);
  const namedKeys = new Set(marks.findings.map(({ name }) => findingKey(name)));
  return { findings, unnamed: findings.filter((name) => !namedKeys.has(findingKey(name))), rows, splits, notes };
}
