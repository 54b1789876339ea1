import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeGrey, readDicom } from '@hilum/dicom';
import { hilum, jsonLines, python, ROOT } from '../support/outside.ts';

export const SAMPLE = join(ROOT, 'samples/studies/effusion-1.dcm');

// The scripts import one another, and would leave a __pycache__ here.
process.env.PYTHONDONTWRITEBYTECODE = '1';

export const script = (name, ...args) => python(join(__dirname, name), ...args);
export const greyOf = async (path) => decodeGrey(readDicom(readFileSync(path)));

/** What the command says of each file, by its name. */
export function analysed(...args) {
  const { stdout, stderr, status } = hilum('analyze', ...args, '--json', '--threads', '1');
  const results = Object.fromEntries(jsonLines(stdout).map((line) => [basename(line.file, '.dcm'), line]));
  return { results, status, stderr };
}

/** The mean and the greatest difference from pydicom's greys, for each file by its name. */
export async function errorsAgainstPydicom(paths, folder) {
  const cases = [];
  for (const dicom of paths) {
    const { pixels, ...shape } = await greyOf(dicom);
    const path = join(folder, `${cases.length}.f32`);
    writeFileSync(path, pixels);
    cases.push({ dicom, pixels: path, ...shape });
  }
  writeFileSync(join(folder, 'cases.json'), JSON.stringify(cases));
  const errors = script('judge-grey.py', join(folder, 'cases.json'));
  return Object.fromEntries(paths.map((path, index) => [basename(path, '.dcm'), errors[index]]));
}

export function greatestDifference(a, b) {
  return a.length === b.length ? a.reduce((most, value, index) => Math.max(most, Math.abs(value - b[index])), 0) : NaN;
}

/** The entries that fail a check, so that one run names them all. */
export function failing(record, check) {
  return Object.fromEntries(Object.entries(record).filter(([name, value]) => !check(value, name)));
}
