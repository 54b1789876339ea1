import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describeWith, PYTHON, ROOT } from '../support/outside.ts';

describeWith(['python'], "the trainer's units", () => {
  test('pass under pytest', () => {
    const cwd = join(ROOT, 'models/training');
    const { status, stdout } = spawnSync(PYTHON, ['-m', 'pytest', '-q'], { cwd, encoding: 'utf8' });
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining(' passed') });
  }, 600_000);
});
