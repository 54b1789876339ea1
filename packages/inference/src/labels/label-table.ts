import { findingKey, UsageError, type FindingSpec } from '@hilum/core';
import { locateImages } from './image-files.ts';
import { columnMarks, listedMarks, type Label, type Marks } from './marks.ts';
import { detailsOf, HEADINGS, patientOf, splitOf, type LabelRow, type LabelSheet } from './label-row.ts';
import { quoted, readSheet, type SheetRow } from './sheet.ts';
import { checkSpelling, isPublicFinding, meansNoFinding, PUBLIC_FINDINGS } from './spelling.ts';

type Wanted = readonly Pick<FindingSpec, 'name' | 'parent'>[];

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

/** How many of the rows' patients appear under more than one split of the whole table. */
function countShared(sheet: LabelSheet, rows: readonly LabelRow[]): number {
  const splitByPatient = new Map(rows.map(({ patient, split = '' }) => [patient, split]));
  const shared = sheet.rows.flatMap((row) => {
    const patient = patientOf(sheet, row);
    const split = splitOf(sheet, row);
    return (splitByPatient.get(patient) ?? split) === split ? [] : patient;
  });
  return new Set(shared).size;
}

/** Headings of the table's other form, which lists findings where this one gives each a column, or the reverse. */
function unreadLabelColumns(sheet: LabelSheet, marks: Marks, known: ReadonlySet<string>): string[] {
  return sheet.header.cells.filter(
    (heading, column) =>
      !marks.columns.includes(column) &&
      (column === sheet.columns.uncertain || known.has(findingKey(heading)) || isPublicFinding(heading)),
  );
}

/** Reads Hilum's, ChestX-ray14's and CheXpert's label tables, and finds their images. */
export async function readLabelTable(path: string, options: TableOptions = {}): Promise<LabelTable> {
  const sheet = await readSheet(path, HEADINGS, options.ignore);
  const ignored = new Set(options.ignore?.map(findingKey));
  const asked = options.findings?.map(({ name }) => name);
  const marks =
    sheet.columns.labels === undefined ? columnMarks(sheet, asked ?? [], ignored) : listedMarks(sheet, ignored);
  const named = marks.findings.filter(({ name }) => !meansNoFinding(name));
  checkSpelling(sheet, named, asked ?? PUBLIC_FINDINGS);
  const wanted = options.findings ?? named;
  const align = aligner(marks, wanted);

  const distinct = distinctRows(sheet, marks);
  const splits = [...new Set(sheet.rows.map((row) => splitOf(sheet, row)))];
  const chosen = new Set(chosenSplits(sheet, splits, options.split));
  const kept = distinct.filter((index) => chosen.has(splitOf(sheet, sheet.rows[index]!)));
  const names = kept.map((index) => sheet.imageName(sheet.rows[index]!));
  const paths = locateImages(names, path, options.images);
  const rows = kept.map((index, position) => ({
    ...detailsOf(sheet, sheet.rows[index]!, paths[position], marks.columns),
    labels: align(marks.labels[index]!),
  }));

  const wantedKeys = new Set(wanted.map(({ name }) => findingKey(name)));
  const unused = named.filter(({ name }) => !wantedKeys.has(findingKey(name))).map(({ name }) => quoted(name));
  const unread = unreadLabelColumns(sheet, marks, wantedKeys).filter((heading) => !ignored.has(findingKey(heading)));
  const repeats = sheet.rows.length - distinct.length;
  const isBlank = ({ cells }: SheetRow): boolean => marks.columns.every((column) => !cells[column]);
  const blanks = named.length === 0 ? 0 : kept.filter((index) => isBlank(sheet.rows[index]!)).length;
  const unknownPatients = rows.filter(({ name, patient }) => patient === name).length;
  const shared = countShared(sheet, rows);
  const notes = [
    unused.length > 0 && `Labels that are not among the findings in use were left out: ${unused.join(', ')}.`,
    unread.length > 0 &&
      `A table either lists findings or gives each a column, so these columns were not read: ${unread.map(quoted).join(', ')}.`,
    blanks > 0 && `Rows with no label at all were read as having no finding: ${blanks}. Write ? for "not labelled".`,
    unknownPatients > 0 &&
      `Images with no patient, each of which counts as a patient of its own: ${unknownPatients}. If patients repeat, add a "patient" column.`,
    shared > 0 && `Patients who are also in another split, which flatters any figure: ${shared}.`,
    repeats > 0 && `Rows that repeat an earlier row were counted once: ${repeats}.`,
  ].filter((note) => note !== false);
  const findings = wanted.map(({ name }) => name);
  const namedKeys = new Set(marks.findings.map(({ name }) => findingKey(name)));
  return { findings, unnamed: findings.filter((name) => !namedKeys.has(findingKey(name))), rows, splits, notes };
}
