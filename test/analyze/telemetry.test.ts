import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, HILUM, PYTHON, ROOT, scratchFolder } from '../support/outside.ts';

const scratch = scratchFolder();

/** Before ONNX Runtime sends anything, it makes an ID for the machine there. It sends nothing where CI is set. */
function leftAtHome(program, ...args) {
  const HOME = mkdtempSync(join(scratch, 'home-'));
  execFileSync(program, args, { env: { HOME, PATH: process.env.PATH } });
  return readdirSync(HOME, { recursive: true }).filter((path) => /microsoft|onnxruntime/i.test(path));
}

test("an analysis starts none of ONNX Runtime's telemetry", () => {
  expect(leftAtHome(HILUM, 'analyze', join(ROOT, 'samples/studies/effusion-1.dcm'))).toEqual([]);
});

describeWith(['python'], 'the trainer', () => {
  test('starts none either', () => {
    const script = 'import sys, hilum_training.graphs, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])';
    expect(leftAtHome(PYTHON, '-c', script, join(ROOT, 'models/default/gate.onnx'))).toEqual([]);
  });
});
