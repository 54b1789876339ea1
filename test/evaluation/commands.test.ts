import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { contains, mean } from '@hilum/core';
import { quantile } from 'd3-array';
import { describeWith, hilum, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';
import { sklearn } from './judge.ts';

const SAMPLES = join(ROOT, 'samples');
const STUDIES = join(SAMPLES, 'studies');
const folder = scratchFolder();
const names = readFileSync(join(SAMPLES, 'labels.csv'), 'utf8').match(/(?<=studies\/)[^,]+/g);

/** Labels that suit any pack: they are here to be counted, not to be true. */
const effusion = names.map((_, index) => Number(index % 3 === 1));
const mass = names.map((_, index) => (index === 0 ? '?' : Number(index % 2)));

function table(file, lines) {
  writeFileSync(join(folder, file), lines.join('\n'));
  return join(folder, file);
}

function labels(file, split, ...more) {
  const rows = names.map((name, index) => [name, split, index % 2 ? 'F' : 'M', effusion[index], mass[index]].join());
  return table(file, ['name,split,sex,Effusion,Mass', ...rows, ...more]);
}

const run = (command, path, ...options) => hilum(command, path, '--images', STUDIES, '--threads', '1', ...options);
const manifestOf = (pack) => JSON.parse(readFileSync(join(pack, 'manifest.json'), 'utf8'));
const findingIn = ({ findings }, wanted) => findings.find(({ name }) => name === wanted);

function analyze(...options) {
  return jsonLines(
    hilum('analyze', ...names.map((name) => join(STUDIES, name)), '--json', '--threads', '1', ...options).stdout,
  );
}

function editedPack(name, edit) {
  const pack = join(folder, name);
  cpSync(join(ROOT, 'models/default'), pack, { recursive: true });
  writeFileSync(join(pack, 'manifest.json'), JSON.stringify(edit(manifestOf(pack))));
  return pack;
}

describe('hilum prepare', () => {
  test('writes each image in its row, and counts those that it leaves out', () => {
    const out = join(folder, 'prepared');
    const rows = [`${names[0]},Mass`, 'gone.dcm,Mass', `${names[1]},No Finding`, `${join(STUDIES, names[0])},Mass`];
    const { status, stdout } = run('prepare', table('prepare.csv', ['name,labels', ...rows]), '--out', out);
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/Prepared 3 of 4 .*1 failed \(unreadable-file\): gone.dcm/s),
    ]);
    const index = JSON.parse(readFileSync(join(out, 'index.json'), 'utf8'));
    expect(index.rows.map((row) => row.labels)).toEqual([[1], [0], [1]]);
    expect(index.template).toHaveLength(28 * 28);
    const bytes = readFileSync(join(out, 'images.u8'));
    const [first, second, third] = [0, 1, 2].map((image) => bytes.subarray(image * 256 ** 2, (image + 1) * 256 ** 2));
    expect([bytes.length, first.equals(second), first.equals(third)]).toEqual([3 * 256 ** 2, false, true]);
  });

  test('refuses a finding that the table does not label', () => {
    const { status, stderr } = run(
      'prepare',
      labels('p.csv', ''),
      '--findings',
      'Effusion,Mass,Hernia',
      '--out',
      folder,
    );
    expect([status, stderr]).toEqual([2, expect.stringContaining('no labels for Hernia')]);
  });
});

describe('hilum calibrate', () => {
  const out = join(folder, 'fitted');
  const few = ['--findings', 'pleural effusion', '--min-positives', '3'];

  test.each([
    ['tune', [], /Effusion: 4 positive, 8 negative.*--min-positives/s],
    ['tune', ['--min-positives', '3'], /Hernia: 0 positive.*--findings "Effusion,Mass"/s],
    ['test', few, /Every row is in a test split/],
    ['tune', [...few, '--threshold', 'sensitivity=90'], /sensitivity=90%/],
    ['tune', ['--findings', 'Efusion'], /no finding "Efusion"/],
  ])('refuses the split %s with %j, and writes nothing', (split, options, message) => {
    const { status, stderr } = run('calibrate', labels('refused.csv', split), '--out', out, ...options);
    expect([status, stderr, existsSync(out)]).toEqual([2, expect.stringMatching(message), false]);
  });

  test('writes a pack that then behaves as it was fitted, and never overwrites one', () => {
    const parent = editedPack('centred', (manifest) => ({ ...manifest, ensemble: { method: 'entropy-centred' } }));
    const before = manifestOf(parent);
    const path = labels('site.csv', 'tune', 'unseen.dcm,test,F,1,1');
    const options = ['--pack', parent, ...few, '--threshold', 'alert-rate=50%', '--band', '0.34'];
    const { status, stdout } = run('calibrate', path, '--out', out, ...options);
    expect([status, stdout]).toEqual([0, expect.not.stringContaining('unseen')]);
    const after = manifestOf(out);
    expect(after.version).not.toBe(before.version);
    expect(findingIn(after, 'Mass')).toEqual({ ...findingIn(before, 'Mass'), reference: expect.anything() });

    const fitted = analyze('--pack', out).map((result) => findingIn(result, 'Effusion'));
    const spec = findingIn(after, 'Effusion');
    expect(fitted.filter(({ probability }) => probability >= spec.threshold)).toHaveLength(6);
    expect(fitted.filter(({ call }) => call === 'uncertain')).toHaveLength(4);
    expect(mean(fitted.map(({ members }) => mean(Object.values(members))))).toBeCloseTo(spec.centre, 5);
    for (const measure of ['probability', 'entropy']) {
      expect(spec.reference[measure][2]).toBeCloseTo(
        quantile(fitted, 0.3, (finding) => finding[measure]),
        3,
      );
    }

    const again = run('calibrate', path, '--out', parent, ...options);
    expect([again.status, manifestOf(parent)]).toEqual([2, before]);
  });
});

describe('hilum evaluate', () => {
  const MARKUP = '<img src=x onerror=alert(1)>';
  const report = join(folder, 'pages/report.html');
  let results, outcome, evaluation;

  beforeAll(() => {
    results = analyze();
    const pack = editedPack('marked', (manifest) => ({
      ...manifest,
      name: MARKUP,
      findings: manifest.findings.map((spec) => (spec.name === 'Hernia' ? { ...spec, name: `</svg>${MARKUP}` } : spec)),
    }));
    const rows = names.map((name, index) => [
      name,
      'test',
      index % 2 ? 'F' : 'M',
      effusion[index],
      mass[index],
      index % 2,
    ]);
    const others = [`${MARKUP}.dcm,test,F,1,1,1`, 'learnt.dcm,train,F,1,1,1'];
    const path = table('marked.csv', [`name,split,sex,Effusion,Mass,</svg>${MARKUP}`, ...rows, ...others]);
    table('boxes.csv', ['name,finding,x,y,width,height', ...names.map((name) => `${name},Effusion,0,0,0.5,1`)]);
    const options = ['--pack', pack, '--json', '--report', report, '--elsewhere', STUDIES, '--compare-dropout'];
    outcome = run('evaluate', path, ...options);
    evaluation = JSON.parse(outcome.stdout);
  });

  test('takes the test split, and shows the image that failed', () => {
    expect(evaluation.table.splits).toEqual(['test']);
    expect(evaluation.images).toMatchObject({ listed: 13, analysed: 12, omitted: [{ status: 'failed', count: 1 }] });
    expect([outcome.status, outcome.stderr]).toEqual([
      1,
      expect.stringContaining('Left out of every figure: 1 failed'),
    ]);
  });

  test('counts only what is labelled', () => {
    expect(findingIn(evaluation, 'Mass')).toMatchObject({ positives: 6, negatives: 5 });
    expect(findingIn(evaluation, 'Edema')).toMatchObject({ positives: 0, negatives: 0, auroc: { value: null } });
    expect(evaluation.means.five.findings).toEqual(['Effusion']);
    expect(evaluation.subgroups).toMatchObject([{ attribute: 'sex', groups: [{ images: 6 }, { images: 6 }] }]);
  });

  test('finds the boxes beside the table, and places the peaks as `analyze` does', () => {
    const hits = results
      .filter((result) => findingIn(result, 'Effusion').peak)
      .map((result) =>
        contains({ x: 0, y: 0, ...result.image, width: result.image.width / 2 }, findingIn(result, 'Effusion').peak),
      );
    expect(evaluation.peakInBox.boxes).toBe(12);
    expect(evaluation.peakInBox.hits).toBeGreaterThanOrEqual(hits.filter(Boolean).length);
    expect(12 - evaluation.peakInBox.hits).toBeGreaterThanOrEqual(hits.filter((hit) => !hit).length);
  });

  test('compares the kinds of dropout, and sees no rise in entropy on the same images', () => {
    expect(evaluation.dropout.map(({ kind }) => kind).sort()).toEqual(['bernoulli', 'gaussian']);
    const [own, other] = evaluation.dropout;
    expect(own.here.entropy.value).toBeCloseTo(mean(results.map((result) => findingIn(result, 'Effusion').entropy)), 6);
    expect(other.stdByLabel.present).not.toBe(own.stdByLabel.present);
    expect(own.elsewhere.rise.value).toBeCloseTo(0, 9);
  });

  test('writes a page of plots that loads nothing, in which names stay text', () => {
    const page = readFileSync(report, 'utf8');
    expect(page.match(/<svg/g).length).toBeGreaterThan(10);
    expect(page).toContain('&lt;/svg&gt;&lt;img src=x');
    expect(page).not.toMatch(/<(img|script|link)|url\(|NaN|undefined/);
  });

  test('says that training rows give no fair figure', () => {
    const { status, stdout } = run('evaluate', labels('train.csv', 'train'));
    expect([status, stdout]).toEqual([0, expect.stringMatching(/Mean of 1 of the five.*NOT A FAIR FIGURE/s)]);
  });

  describeWith(['python'], 'against scikit-learn', () => {
    test("gives its figures for `analyze`'s probabilities, and for each classifier's", () => {
      const findings = results.map((result) => findingIn(result, 'Effusion'));
      const classifiers = Object.keys(findings[0].members);
      const scores = [
        findings.map(({ probability }) => probability),
        ...classifiers.map((name) => findings.map(({ members }) => members[name])),
      ];
      const [pack, ...each] = sklearn(
        scores.map((values) => ({ scores: values, labels: effusion })),
        folder,
      );
      expect(findingIn(evaluation, 'Effusion')).toMatchObject({
        auroc: { value: expect.closeTo(pack.auroc[0], 9) },
        averagePrecision: { value: expect.closeTo(pack.averagePrecision[0], 9) },
        ece: expect.closeTo(pack.ece, 9),
      });
      const ours = classifiers.map((wanted) => evaluation.comparison.find(({ name }) => name === wanted));
      expect(ours.map((own) => own.findings.Effusion.auroc.value)).toEqual(
        each.map(({ auroc }) => expect.closeTo(auroc[0], 9)),
      );
    });
  });
});

test('rows that calibration may use are never taken for unseen ones without a word', () => {
  const evaluate = (split) => JSON.parse(run('evaluate', labels('unsplit.csv', split), '--json').stdout).notes.join();
  for (const split of ['', 'site-b']) expect(evaluate(split)).toContain('calibration may use them');
  expect(evaluate('test')).not.toContain('calibration may use them');
});

test('a name in a table cannot steer the terminal from an error', () => {
  writeFileSync(join(folder, '\u001b[2J.dcm'), '');
  const path = table('escape.csv', ['name,labels', '\u001b[2J.dcm,Mass']);
  expect(hilum('prepare', path, '--out', join(folder, 'none')).stderr).toContain('\uFFFD[2J.dcm');
});
