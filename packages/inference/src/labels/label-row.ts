import { keyOf, refused, type Refused } from '@hilum/core';
import type { Label } from './marks.ts';
import { IMAGE_HEADINGS, numberOf, quoted, type Sheet, type SheetRow } from './sheet.ts';

export const HEADINGS = {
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

export type LabelSheet = Sheet<keyof typeof HEADINGS>;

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

function weightOf(sheet: LabelSheet, row: SheetRow): number | undefined {
  const cell = sheet.cell(row, 'weight');
  if (cell === '') return undefined;
  if (numberOf(cell) >= 0) return numberOf(cell);
  throw sheet.mistake(
    row,
    `the weight ${quoted(cell)} is not a number of 0 or more. Correct it, or add --ignore weight.`,
  );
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
export function patientOf(sheet: LabelSheet, row: SheetRow): string {
  const name = sheet.imageName(row);
  return sheet.cell(row, 'patient') || (/patient\d+(?=\/)|\b\d{8}(?=_\d{3}\.)/.exec(name)?.[0] ?? name);
}

export function splitOf(sheet: LabelSheet, row: SheetRow): string {
  return sheet.cell(row, 'split').normalize('NFKC').toLowerCase();
}

function sourceOf(sheet: LabelSheet, row: SheetRow, path: string | undefined): LabelRow['source'] {
  const views = [sheet.cell(row, 'projection'), sheet.cell(row, 'view')];
  if (views.some((view) => /^(lat|lateral|ll|rl)$/.test(keyOf(view)))) {
    return refused({ code: 'lateral-view', message: 'The table says that this is a lateral view.' });
  }
  return (
    path ??
    refused({ code: 'unreadable-file', message: `No file, or more than one, has the name on line ${row.line}.` })
  );
}

/** All that a row says besides its labels. */
export function detailsOf(
  sheet: LabelSheet,
  row: SheetRow,
  path: string | undefined,
  labelColumns: readonly number[],
): Omit<LabelRow, 'labels'> {
  const { name, patient, split, weight } = sheet.columns;
  const read = [name, patient, split, weight, ...labelColumns];
  const extra = sheet.header.cells.flatMap((heading, column) =>
    heading === '' || read.includes(column) ? [] : [[heading, row.cells[column] ?? ''] as const],
  );
  return {
    name: sheet.imageName(row),
    source: sourceOf(sheet, row, path),
    patient: patientOf(sheet, row),
    split: splitOf(sheet, row) || undefined,
    weight: weightOf(sheet, row),
    view: keyOf(sheet.cell(row, 'view')).toUpperCase() || undefined,
    age: ageOf(sheet.cell(row, 'age')),
    sex: sexOf(sheet.cell(row, 'sex')),
    extra: Object.fromEntries(extra),
  };
}
