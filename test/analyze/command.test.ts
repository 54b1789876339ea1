import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contains } from '@hilum/core';
import sharp from 'sharp';
import { HILUM, hilum, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';

const STUDIES = join(ROOT, 'samples/studies');
const EFFUSION = join(STUDIES, 'effusion-2.dcm');
const analyze = (...args) => {
  const { status, stdout } = hilum('analyze', '--json', ...args);
  return { status, results: jsonLines(stdout) };
};

/** The JPEG that a demo study wraps. */
function jpegOf(path) {
  const bytes = readFileSync(path);
  return bytes.subarray(bytes.indexOf('ffd8ff', 0, 'hex'), bytes.lastIndexOf('ffd9', undefined, 'hex') + 2);
}

describe('the demo studies', () => {
  let run;
  const finding = (study, name) =>
    run.results.find(({ file }) => file.endsWith(`${study}.dcm`)).findings.find((found) => found.name === name);
  beforeAll(() => {
    run = analyze(STUDIES);
  });

  test('each get every finding, with a region wherever the call is not absent', () => {
    expect(run.status).toBe(0);
    expect(run.results).toHaveLength(12);
    for (const result of run.results) {
      expect(result).toMatchObject({ status: 'analysed', report: null, uncertain: expect.any(Boolean) });
      expect(result.findings).toHaveLength(14);
      for (const { call, region, peak, std, entropy } of result.findings) {
        expect(std).toBeGreaterThan(0);
        expect(entropy).toBeGreaterThan(0);
        expect(region === undefined).toBe(call === 'absent');
        if (region) expect(contains(region, peak) && contains({ x: 0, y: 0, ...result.image }, peak)).toBe(true);
      }
    }
  });

  test.each([
    ['pneumothorax-1', 'Pneumothorax'],
    ['effusion-2', 'Effusion'],
    ['cardiomegaly-1', 'Cardiomegaly'],
    ['mass-1', 'Mass'],
  ])('%s shows %s, and a clear chest does not', (study, name) => {
    expect(finding(study, name).call).toBe('present');
    expect(finding('no-finding-1', name).call).toBe('absent');
  });

  test('the heat map of a large heart peaks on the heart', () => {
    expect(contains({ x: 250, y: 300, width: 320, height: 280 }, finding('cardiomegaly-1', 'Cardiomegaly').peak)).toBe(
      true,
    );
  });

  test('give the same result on one thread, MC spread included', () => {
    expect(analyze(STUDIES, '--threads', '1').results).toEqual(run.results);
  });

  test('are listed for a person, most urgent first, with the notice', () => {
    const lines = hilum('analyze', STUDIES).stdout.split('\n');
    const priorities = lines.slice(1, 13).map((line) => /^\w+/.exec(line)[0]);
    const rank = (priority) => ['critical', 'urgent', 'routine'].indexOf(priority);
    expect(priorities).toEqual(priorities.toSorted((a, b) => rank(a) - rank(b)));
    expect(lines[1]).toMatch(/^critical .*pneumothorax-1\.dcm +Pneumothorax \d+%/);
    expect(lines.join('\n')).toContain('not a cleared medical device');
  });
});

describe('files', () => {
  const scratch = scratchFolder();
  const folder = (name) => mkdirSync(join(scratch, name), { recursive: true });

  test('a bad one gets its reason and does not stop the rest', () => {
    const mixed = folder('mixed');
    writeFileSync(join(mixed, 'a-cut.dcm'), readFileSync(EFFUSION).subarray(0, 30_000));
    writeFileSync(join(mixed, 'b-cut.jpg'), jpegOf(EFFUSION).subarray(0, 30_000));
    writeFileSync(join(mixed, 'b-damaged.jpg'), jpegOf(EFFUSION).fill(0x55, 20_000, 20_064));
    writeFileSync(join(mixed, 'c-empty.dcm'), '');
    writeFileSync(join(mixed, 'd-notes.txt'), 'Copied on Monday.');
    execFileSync('mkfifo', [join(mixed, 'e-pipe')]);
    symlinkSync(mixed, join(mixed, 'f-loop'));
    copyFileSync(EFFUSION, join(mixed, 'g.dcm'));
    const { status, results } = analyze(mixed, join(mixed, 'missing.dcm'));
    expect(status).toBe(1);
    expect(results.map(({ status, reason }) => `${status} ${reason?.code}`)).toEqual([
      'failed truncated',
      'failed truncated',
      'failed corrupt-pixels',
      'failed empty-file',
      'skipped not-an-image',
      'failed unreadable-file',
      'analysed undefined',
      'failed unreadable-file',
    ]);
  });

  test('nothing is written without --out', () => {
    const cwd = folder('quiet');
    copyFileSync(EFFUSION, join(cwd, 'a.dcm'));
    expect(spawnSync(process.execPath, [HILUM, 'analyze', '.'], { cwd }).status).toBe(0);
    expect(readdirSync(cwd)).toEqual(['a.dcm']);
  });

  test('with --out, each gets a report and an overlay of its own, whatever its name', async () => {
    const [one, two] = [folder('one'), folder('two')];
    folder('one/inner');
    const names = ['one/a.dcm', 'one/inner/a.dcm', 'one/1.2.3', 'two/A.dcm', 'two/a-2.dcm'];
    for (const name of names) copyFileSync(EFFUSION, join(scratch, name));
    const out = join(scratch, 'out');
    const { results } = analyze(one, two, '--out', out, '--overlay');
    const stems = ['1.2.3', 'a', 'inner/a', 'A-2', 'a-2-2'];
    expect(results.map(({ report }) => report)).toEqual(stems.map((stem) => join(out, `${stem}.sr.dcm`)));

    const { data, info } = await sharp(results[0].overlay).raw().toBuffer({ resolveWithObject: true });
    const tintAt = ({ x, y }) => {
      const scale = info.width / results[0].image.width;
      const at = info.channels * (Math.round(y * scale) * info.width + Math.round(x * scale));
      return data[at] - data[at + 2];
    };
    expect(tintAt(results[0].findings.find(({ name }) => name === 'Effusion').peak)).toBeGreaterThan(50);
    expect(tintAt({ x: 10, y: 10 })).toBe(0);
    copyFileSync(results[0].overlay, join(out, 'renamed.png'));
    expect(analyze(out).results.map(({ reason }) => reason?.code)).toEqual(Array(stems.length + 1).fill('own-output'));
  });

  test('--out replaces an earlier result, and no other file', () => {
    const both = folder('both');
    for (const name of ['a.dcm', 'b.dcm']) copyFileSync(EFFUSION, join(both, name));
    writeFileSync(join(both, 'b.sr.dcm'), 'A radiologist’s report');
    const inputs = ['a.dcm', 'b.dcm'].map((name) => join(both, name));
    for (let run = 0; run < 2; run++) {
      const { results } = analyze(...inputs, '--out', both, '--overlay');
      expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, 'write-error']);
    }
    expect(readFileSync(join(both, 'b.sr.dcm'), 'utf8')).toBe('A radiologist’s report');
  });

  // Other systems allow no such name.
  (process.platform === 'linux' ? test : test.skip)('names need not be UTF-8', () => {
    const old = folder('old');
    mkdirSync(Buffer.from(join(old, 'Jörg'), 'latin1'));
    copyFileSync(EFFUSION, Buffer.from(join(old, 'Jörg/Müller.dcm'), 'latin1'));
    expect(analyze(old).results.map(({ status }) => status)).toEqual(['analysed']);
  });

  test('a name cannot steer the terminal', () => {
    const path = join(folder('escape'), '\u001b[2Ja.dcm');
    copyFileSync(EFFUSION, path);
    expect(hilum('analyze', path).stdout).toContain('\uFFFD[2Ja.dcm');
  });
});

describe('a wrong call exits with 2, and says why', () => {
  const scratch = scratchFolder();

  test.each([
    [[], 'missing required argument'],
    [[EFFUSION, '--threads', '0'], 'whole number from 1'],
    [[EFFUSION, '--overlay'], 'needs --out'],
    [[EFFUSION, '--store'], 'DICOMweb URL'],
    [[EFFUSION, '--pack', STUDIES], 'manifest.json'],
    [[EFFUSION, '--out', EFFUSION], 'Cannot write'],
    [[EFFUSION, '--device', 'cuda'], 'CUDA was asked for'],
    [['http://127.0.0.1/dicom-web'], 'Study Instance UID'],
  ])('%j', (args, message) => {
    const { status, stderr, stdout } = hilum('analyze', ...args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(message);
  });

  test('a pack with a changed file', () => {
    const pack = join(scratch, 'pack');
    cpSync(join(ROOT, 'models/default'), pack, { recursive: true });
    const { head } = JSON.parse(readFileSync(join(pack, 'manifest.json'), 'utf8')).members[0];
    writeFileSync(join(pack, head), readFileSync(join(pack, head)).reverse());
    expect(hilum('analyze', EFFUSION, '--pack', pack)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`${head} does not match its checksum`),
    });
  });
});
