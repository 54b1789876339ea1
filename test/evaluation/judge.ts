import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { python } from '../support/outside.ts';

/** scikit-learn's figures for each `{scores, labels, weights?}`. */
export function sklearn(cases, folder) {
  const file = join(folder, 'cases.json');
  writeFileSync(file, JSON.stringify(cases));
  return python(join(__dirname, 'sklearn_judge.py'), file);
}
