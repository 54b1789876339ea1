import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { keyOf, messageOf, UsageError } from '@hilum/core';
import { parse } from 'csv-parse/sync';

const MAX_BYTES = 128 * 2 ** 20;
const SEPARATORS = [',', ';', '\t', '|'];
const MAX_LINES = 1_000_000;
const MAX_LINES_TO_HEADER = 50;
const MAX_HEADER_LENGTH = 2 ** 14;

/** Headings that mean each role, as `keyOf` leaves them, the likeliest first. */
export type Headings<Role extends string> = Record<Role | 'name', readonly string[]>;

export const IMAGE_HEADINGS = [
  ...['imageindex', 'path', 'filepath', 'imagepath', 'filename', 'file'],
  ...['image', 'imagename', 'imagefile', 'imageid', 'name'],
];

export interface SheetRow {
  line: number;
  cells: string[];
}

/** Quotes a user's text for a message, with control characters made visible. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text).replace(/\p{Cc}/gu, '?');
}

/** A number with a decimal point or comma, or NaN. */
export function numberOf(text: string): number {
  const plain = text.normalize('NFKC').replace('−', '-').replace(',', '.');
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}

/** The rows under a table's header, with its columns known by role. */
export class Sheet<Role extends string> {
  constructor(
    readonly file: string,
    readonly header: SheetRow,
    readonly rows: SheetRow[],
    readonly columns: Partial<Record<Role | 'name', number>>,
  ) {}

  cell(row: SheetRow, role: Role | 'name'): string {
    const column: number | undefined = this.columns[role];
    return column === undefined ? '' : (row.cells[column] ?? '');
  }

  /** A cell that must match something else letter for letter. */
  exactCell(row: SheetRow, role: Role | 'name'): string {
    const cell = this.cell(row, role);
    if (cell.includes('\uFFFD'))
      throw this.mistake(row, `${quoted(cell)} is not UTF-8. Save the table as "CSV UTF-8".`);
    return cell;
  }

  imageName(row: SheetRow): string {
    const name = this.exactCell(row, 'name').replaceAll('\\', '/');
    if (name === '') throw this.mistake(row, 'no image is named. Name one, or delete the row.');
    return name;
  }

  mistake({ line }: SheetRow, problem: string): UsageError {
    return new UsageError(`${this.file}, line ${line}: ${problem}`);
  }
}

/** UTF-8, or UTF-16 where a byte order mark says so, as spreadsheets write "Unicode text". */
async function textOf(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES / 2 ** 20} MiB`);
    return legacyHookDecode(await readFile(path), 'utf-8');
  } catch (error) {
    throw new UsageError(`Cannot read the table ${path}: ${messageOf(error)}`);
  }
}

function rowsOf(text: string, delimiter: string, linesBefore: number): SheetRow[] {
  const rows: SheetRow[] = [];
  parse(text, {
    delimiter,
    record_delimiter: '\n',
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    on_record: (record: string[], { lines }) => {
      const cells = record.map((cell) => cell.replace(/\p{Cf}/gu, '').trim());
      if (cells.some(Boolean)) rows.push({ line: linesBefore + lines, cells });
      return null;
    },
  });
  return rows;
}

function headerIn(line: string, separator: string, linesBefore: number): SheetRow[] {
  try {
    const rows = rowsOf(line, separator, linesBefore);
    return rows.filter(({ cells }) => cells.some((cell) => IMAGE_HEADINGS.includes(keyOf(cell))));
  } catch {
    // A title is prose, and a header's quotes make no sense under the wrong separator.
    return [];
  }
}

/** The header is the widest line that has an image column, under whichever separator makes it so. */
function findHeader(lines: readonly string[]): { separator: string; header: SheetRow } | undefined {
  const candidates = SEPARATORS.flatMap((separator) =>
    lines.flatMap((line, index) => headerIn(line, separator, index)).map((header) => ({ separator, header })),
  );
  const width = ({ cells }: SheetRow): number => cells.filter(Boolean).length;
  return candidates.toSorted((a, b) => width(b.header) - width(a.header))[0];
}

/** Tables that were joined end to end repeat their header. */
function rowsUnder(header: SheetRow, separator: string, lines: readonly string[], file: string): SheetRow[] {
  const heading = header.cells.join();
  try {
    // Blank lines in place of the first keep the parser's line numbers true.
    const body = '\n'.repeat(header.line) + lines.slice(header.line).join('\n');
    return rowsOf(body, separator, 0).filter(({ cells }) => cells.join() !== heading);
  } catch (error) {
    throw new UsageError(`${file} has quotes that do not pair up. ${messageOf(error)}`);
  }
}

function checkShape(sheet: Sheet<string>, separator: string): void {
  const { header } = sheet;
  const keys = header.cells.map(keyOf);
  const twice = keys.findIndex((key, column) => key !== '' && keys.indexOf(key) < column);
  if (twice >= 0) throw sheet.mistake(header, `two columns are headed ${quoted(header.cells[twice]!)}. Keep one.`);
  for (const row of sheet.rows) {
    if (row.cells.slice(keys.length).some(Boolean)) {
      throw sheet.mistake(
        row,
        `there are ${row.cells.length} cells under ${keys.length} headings. Put quotes around a value that holds ${quoted(separator)}.`,
      );
    }
  }
  if (sheet.rows.length === 0) throw new UsageError(`${sheet.file} has a header but no rows.`);
}

export async function readSheet<Role extends string>(
  path: string,
  headings: Headings<Role>,
  ignore: readonly string[] = [],
): Promise<Sheet<Role>> {
  const file = basename(path);
  const lines = (await textOf(path)).split(/\r{0,2}\n|\r/, MAX_LINES + 1);
  if (lines.length > MAX_LINES) throw new UsageError(`${file} has over ${MAX_LINES} lines. Divide it.`);
  const found = findHeader(lines.slice(0, MAX_LINES_TO_HEADER).map((line) => line.slice(0, MAX_HEADER_LENGTH)));
  if (!found) {
    throw new UsageError(
      `${file} has no header with a column of images. Head that column "name", "file", "Path" or "Image Index", and save the table as "CSV UTF-8".`,
    );
  }
  const { separator, header } = found;
  const rows = rowsUnder(header, separator, lines, file);
  const keys = header.cells.map(keyOf).map((key) => (ignore.map(keyOf).includes(key) ? '' : key));
  const columns = Object.entries<readonly string[]>(headings).map(([role, names]) => [
    role,
    names.map((name) => keys.indexOf(name)).find((column) => column >= 0),
  ]);
  const sheet = new Sheet<Role>(file, header, rows, Object.fromEntries(columns) as Sheet<Role>['columns']);
  checkShape(sheet, separator);
  return sheet;
}
