import { styleText, stripVTControlCharacters } from 'node:util';

/** Text from a file or its name, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD');
}

export function styled(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function headed(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return columns([headings.map((heading) => styled('bold', heading)), ...rows]);
}

/** Lines up the cells of each row. The last column is left ragged. */
export function columns(rows: readonly (readonly string[])[]): string {
  const lengthOf = (cell: string): number => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, lengthOf(cell))));
  const padded = (cell: string, i: number): string => cell + ' '.repeat(widths[i]! - lengthOf(cell));
  return rows.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}
