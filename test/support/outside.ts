import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const ROOT = resolve(__dirname, '../..');
export const SHARED = resolve(ROOT, '../shared');
export const PYTHON = join(ROOT, 'models/training/.venv/bin/python');
export const HILUM = join(ROOT, 'packages/cli/bin/hilum.js');

function isPresent(need) {
  if (need === 'shared') return existsSync(join(SHARED, 'data'));
  if (need === 'gpu') return process.env.HILUM_TEST_GPU !== undefined;
  if (need === 'python') return existsSync(PYTHON);
  return spawnSync('sh', ['-c', 'PATH="$PATH:/usr/sbin" command -v "$1"', 'sh', need]).status === 0;
}

/**
 * `describe`, for tests that need `'shared'` (the research data), `'python'` (the trainer's environment), `'gpu'`
 * (set HILUM_TEST_GPU) or programs on the PATH. Where one is absent the tests are left out, and say so.
 * CI may lack only the research data and the GPU.
 */
export function describeWith(needs, title, tests) {
  const missing = needs.filter((need) => !isPresent(need));
  if (missing.length === 0) return describe(title, tests);
  if (process.env.HILUM_TEST_STRICT && missing.some((need) => need !== 'shared' && need !== 'gpu')) {
    throw new Error(`"${title}" needs ${missing.join(', ')}`);
  }
  process.stderr.write(`Left out: ${title} (needs ${missing.join(', ').replace('shared', '../shared')})\n`);
  return test.skip(title, () => expect(missing).toEqual([]));
}

/** A folder that is removed after the enclosing `describe`. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'hilum-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a Python script and parses the JSON that it prints. */
export function python(script, ...args) {
  return JSON.parse(execFileSync(PYTHON, [script, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 }));
}

/** Runs the built command. */
export function hilum(...args) {
  return spawnSync(process.execPath, [HILUM, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 });
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
