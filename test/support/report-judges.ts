import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { python } from './outside.ts';

/** For `describeWith`. */
export const REPORT_JUDGES = ['dciodvfy', 'dsrdump', 'python'];

function run(program, args) {
  const result = spawnSync(program, args, { encoding: 'utf8' });
  if (result.error) throw result.error;
  return result;
}

/** The errors that dicom3tools finds in a file of any SOP class. */
export function dciodvfyErrors(path) {
  const { stderr } = run('dciodvfy', [path]);
  return stderr.split('\n').filter((line) => /\b(Error|Abort) -/.test(line));
}

/** The tree as DCMTK prints it. Throws if DCMTK finds an error. */
export function dsrdump(path) {
  const { status, stdout, stderr } = run('dsrdump', ['+Pc', '+Pl', '+Pu', path]);
  if (status !== 0 || /^[EF]: /m.test(stderr)) throw new Error(`dsrdump refused ${path}: ${stderr}`);
  return stdout;
}

/** What highdicom reads in each report. Python starts slowly, so give it all of them at once. */
export function highdicom(...paths) {
  return python(join(__dirname, 'report-judges.py'), ...paths);
}
