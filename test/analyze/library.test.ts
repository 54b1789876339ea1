import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { HILUM, hilum, jsonLines, ROOT } from '../support/outside.ts';

const CHEST = join(ROOT, 'samples/studies/pneumothorax-1.dcm');

/** For each set of options, the one result or the error. */
function library(...calls) {
  const script = `import { analyze, UsageError } from 'hilum';
    for (const options of JSON.parse(process.argv[2])) {
      try {
        for await (const result of analyze(process.argv[1], options)) console.log(JSON.stringify(result));
      } catch (error) {
        console.log(JSON.stringify({ usage: error instanceof UsageError, message: error.message }));
      }
    }`;
  const args = ['--input-type=module', '-e', script, CHEST, JSON.stringify(calls)];
  return jsonLines(execFileSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' }));
}

test('the library gives what the command prints', () => {
  expect(library({})).toEqual(jsonLines(hilum('analyze', '--json', CHEST).stdout));
});

test('the library refuses a mistake in its options, and names it', () => {
  const mistakes = {
    'Rule 1 of the priority rules names no finding': { rules: [{ finding: 'Pneumotorax', priority: 'critical' }] },
    'rules[0].priority': { rules: [{ finding: 'Pneumothorax', priority: 'Critical' }] },
    'rules[0].minProbability': { rules: [{ finding: 'Pneumothorax', priority: 'critical', minProbability: 50 }] },
    threads: { threads: 0 },
    minAge: { minAge: 'adult' },
    min_age: { min_age: 18 },
    device: { device: 'gpu' },
  };
  expect(library(...Object.values(mistakes))).toEqual(
    Object.keys(mistakes).map((named) => ({ usage: true, message: expect.stringContaining(named) })),
  );
});

describe("beside a site's settings", () => {
  const run = (settings, ...args) =>
    spawnSync(process.execPath, [HILUM, ...args], { encoding: 'utf8', env: { ...process.env, ...settings } });

  test('the command follows its rules, as the library does', () => {
    const results = jsonLines(run({ HILUM_RULES: 'Pneumothorax=urgent' }, 'analyze', '--json', CHEST).stdout);
    expect(results).toMatchObject([{ priority: 'urgent' }]);
    expect(results).toEqual(library({ rules: [{ finding: 'Pneumothorax', priority: 'urgent' }] }));
  });

  test.each([
    ['analyze', CHEST],
    ['evaluate', 'labels.csv'],
    ['calibrate', 'labels.csv', '--out', 'unwritten'],
  ])('%s takes its pack, unless --pack names another', (...args) => {
    const settings = { HILUM_PACK: 'site-pack' };
    expect(run(settings, ...args).stderr).toContain('site-pack has no readable manifest');
    expect(run(settings, ...args, '--pack', 'trial').stderr).toContain('trial has no readable manifest');
  });
});
