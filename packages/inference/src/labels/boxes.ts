import { parse } from 'node:path';
import { findingKey, UsageError, type Box } from '@hilum/core';
import { IMAGE_HEADINGS, numberOf, quoted, readSheet, type Sheet, type SheetRow } from './sheet.ts';
import { checkSpelling } from './spelling.ts';

/** ChestX-ray14's one heading, `Bbox [x,y,w,h]`, is not quoted, and so falls into four. */
const HEADINGS = {
  name: IMAGE_HEADINGS,
  finding: ['finding', 'findinglabel', 'label'],
  x: ['x', 'bboxx'],
  y: ['y'],
  width: ['width', 'w'],
  height: ['height', 'h'],
};

const NIH_SIDE = 1024;
/** Boxes that were rounded or drawn by hand can pass the edge by a little. */
const FAR_EDGE = 1.02;

type BoxSheet = Sheet<keyof typeof HEADINGS>;

/** The boxes, as fractions of the image, that were drawn around one finding in one image. */
export type BoxesOf = (image: string, finding: string) => Box[];

function boxOf(sheet: BoxSheet, row: SheetRow, unit: number): Box {
  const side = (role: keyof Box): number => {
    const value = numberOf(sheet.cell(row, role)) / unit;
    if (value >= 0 && value <= FAR_EDGE) return value;
    const scale = unit === 1 ? "a fraction of the image's side, from 0 to 1" : `pixels of a ${unit}-pixel image`;
    throw sheet.mistake(row, `the ${role} is ${quoted(sheet.cell(row, role))}. Give it as ${scale}.`);
  };
  return { x: side('x'), y: side('y'), width: side('width'), height: side('height') };
}

/** Without the extension, since ChestX-ray14's PNGs are often kept as JPEGs. */
function keyFor(image: string, finding: string): string {
  const { dir, name, ext } = parse(image.toLowerCase());
  return `${dir}/${name}${/^\.[a-z]+$/.test(ext) ? '' : ext}\n${findingKey(finding)}`;
}

/** Reads Hilum's box table, in fractions, or ChestX-ray14's `BBox_List_2017.csv`. */
export async function readBoxes(
  path: string,
  findings: readonly string[],
  ignore?: readonly string[],
): Promise<BoxesOf> {
  const sheet = await readSheet(path, HEADINGS);
  const missing = Object.entries(sheet.columns).filter(([, column]) => (column as number | undefined) === undefined);
  if (missing.length > 0) {
    throw new UsageError(
      `${sheet.file} is not a table of boxes: it has no column ${missing.map(([role]) => quoted(role)).join(', ')}.`,
    );
  }
  const unit = /bbox/i.test(sheet.cell(sheet.header, 'x')) ? NIH_SIDE : 1;
  const named = sheet.rows.map((row) => ({ name: sheet.exactCell(row, 'finding'), row }));
  checkSpelling(sheet, named, findings, ignore);
  const boxes = new Map<string, Box[]>();
  for (const { name, row } of named) {
    if (name === '') throw sheet.mistake(row, 'no finding is named. Name one, or delete the row.');
    const key = keyFor(sheet.imageName(row), name);
    if (!boxes.has(key)) boxes.set(key, []);
    boxes.get(key)!.push(boxOf(sheet, row, unit));
  }
  return (image, finding) => boxes.get(keyFor(image, finding)) ?? [];
}
