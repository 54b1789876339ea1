import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FAMILIES } from '@hilum/core';
import { describeWith, hilum, jsonLines, scratchFolder } from '../support/outside.ts';
import { bothReadings, classify, largestGap, manifestOf, runGraph, SAMPLES, succeeded, train } from './trainer.ts';

const STUDIES = readdirSync(join(SAMPLES, 'studies'));
const FINDINGS = ['Cardiomegaly', 'Effusion'];

function has(study, finding) {
  return study.startsWith(finding.toLowerCase());
}

describeWith(['python'], 'the trainer, on the samples alone', () => {
  const folder = scratchFolder();
  const at = (name) => join(folder, name);
  const shared = ['--cache', at('cache'), '--threads', '1', '--min-positives', '1'];

  /** Every study stands for `copies` patients, so that each split has each finding. */
  function patients(copies, pathOf) {
    return Array.from({ length: copies * STUDIES.length }, (_, index) => {
      const study = STUDIES[index % STUDIES.length];
      const path = pathOf(index);
      mkdirSync(dirname(at(path)), { recursive: true });
      copyFileSync(join(SAMPLES, 'studies', study), at(path));
      return { study, path, index };
    });
  }

  const recipe = [
    ...['--preset', 'paper', '--members', 'random:test_resnet', 'random:test_efficientnet@mirrored'],
    ...['--teachers', 'random:test_resnet', '--teacher-epochs', '1', '--epochs', '2', '--batch', '4', '--rate', '0.01'],
    ...['--parents', 'Abnormal=Cardiomegaly,Effusion', '--uncertain', 'third-class', '--head-penalties', '0.1'],
    ...['--forest-trees', '5', '--search-trees', '2', '--forest-depths', '2', '4', '--forest-min-splits', '2'],
    ...['--forest-min-leaves', '1', '--ensemble', 'stacked', '--stack-trees', '5', '--dropout', 'gaussian'],
    ...shared,
  ];
  const build = ['build', at('labels.csv'), '--out', at('pack'), '--no-gate', ...recipe];
  let results;
  let originals;

  beforeAll(() => {
    const rows = patients(8, (index) => `images/${index}.dcm`).map(({ study, path, index }) => {
      const labels = FINDINGS.filter((finding) => has(study, finding)).join('|');
      return [path, labels, has(study, 'Edema') ? 'Effusion' : '', index < 4 * STUDIES.length ? 'train' : 'tune'];
    });
    writeFileSync(at('labels.csv'), ['name,labels,uncertain,split', ...rows].join('\n'));
    succeeded(train(...build));
    ({ results, originals } = bothReadings(
      at('pack'),
      join(SAMPLES, 'labels.csv'),
      at('prepared'),
      'members',
      ...build,
    ));
  }, 600_000);

  test("a pack trained by the paper's methods is calibrated, and runs in TypeScript", () => {
    expect(manifestOf(at('pack'))).toMatchObject({
      version: expect.stringMatching(/^1\+cal\./),
      conditional: true,
      crop: { method: 'template' },
      ensemble: { method: 'stacked' },
      dropout: { kind: 'gaussian' },
      members: [{ whole: false }, { whole: true }],
      findings: [{ name: 'Abnormal' }, ...FINDINGS.map((name) => ({ name, parent: 'Abnormal' }))],
    });
    for (const { findings } of results) {
      const [parent, ...children] = findings.map(({ probability }) => probability);
      expect(Math.max(...children)).toBeLessThanOrEqual(parent);
    }
  });

  test('it has learnt its training images', () => {
    for (const name of FINDINGS) {
      const probability = ({ findings }) => findings.find((finding) => finding.name === name).probability;
      const top = results.toSorted((a, b) => probability(b) - probability(a)).slice(0, 2);
      expect(top.filter(({ file }) => file.includes(name.toLowerCase()))).toHaveLength(2);
    }
  });

  test('from the file to each head, TypeScript agrees with PyTorch', () => {
    for (const [name, { images }] of Object.entries(originals.members)) {
      const ours = results.map(({ findings }) => findings.map(({ members }) => members[`${name}/head`]));
      expect(largestGap(ours, images.head)).toBeLessThan(1e-3);
    }
  });

  test.each(FAMILIES)(
    'the %s agrees with its original on split values and one float to either side',
    async (family) => {
      for (const [name, { probes, probed }] of Object.entries(originals.members)) {
        expect(largestGap(await classify(at('pack'), name, family, probes), probed[family])).toBeLessThan(1e-4);
      }
      const outcomes = Object.values(originals.members).flatMap(({ probed }) => probed[family].map(String));
      expect(new Set(outcomes).size).toBeGreaterThan(2);
    },
  );

  test('the stacking forest agrees with scikit-learn', async () => {
    const { probes, probed } = originals.stack;
    expect(largestGap(await runGraph(at('pack/stack.onnx'), probes, 3), probed)).toBeLessThan(1e-5);
  });

  test("a site fits its own finding on the pack's frozen CNNs, from a table in CheXpert's form with no split", () => {
    const rows = patients(6, (index) => `train/patient${index}/study1/view1_frontal.dcm`).map(({ study, path }) => [
      `CheXpert-v1.0-small/${path},Frontal`,
      has(study, 'Effusion') ? '1.0' : '',
      has(study, 'Cardiomegaly') ? '1.0' : has(study, 'Mass') ? '-1.0' : '0.0',
    ]);
    writeFileSync(
      at('train.csv'),
      ['Path,Frontal/Lateral,Pleural Effusion,Big heart', ...rows, 'gone.dcm,Frontal,,'].join('\n'),
    );
    const options = ['--pack', at('pack'), '--tune-share', '0.4', '--head-penalties', '0.1', '--forest-trees', '5'];
    const run = succeeded(
      train('refit', at('train.csv'), '--out', at('site'), '--floor', '95%', ...options, ...shared),
    );
    expect(run.stderr).toMatch(/1 failed \(unreadable-file\): gone.dcm.*are for learning/s);

    const [before, after] = [manifestOf(at('pack')), manifestOf(at('site'))];
    const cnns = ({ members, checksums }) => members.map(({ embedding, whole }) => [checksums[embedding], whole]);
    expect(cnns(after)).toEqual(cnns(before));
    expect(after.findings.map(({ threshold }) => threshold)).toEqual([0.95, 0.95]);
    const files = ['cardiomegaly-1.dcm', 'no-finding-1.dcm'].map((study) => join(SAMPLES, 'studies', study));
    const lines = jsonLines(hilum('analyze', ...files, '--json', '--pack', at('site'), '--threads', '1').stdout);
    const [big, normal] = files.map((file) => lines.find((line) => line.file === file).findings);
    expect(big.map(({ name }) => name)).toEqual(['Pleural Effusion', 'Big heart']);
    expect(big[1].probability).toBeGreaterThan(normal[1].probability);
  });

  test('methods are compared through hilum evaluate', () => {
    succeeded(train('methods', at('labels.csv'), '--out', at('methods.json'), '--only', 'stacking', ...recipe));
    const { stacking } = JSON.parse(readFileSync(at('methods.json'), 'utf8'));
    expect(stacking['all stacked'].all).toBeGreaterThan(0.9);
  });

  test.each([
    ['--findings', 'Effusion,Hernia', 'no labels for Hernia'],
    ['--gate', at('pack'), 'has no gate'],
  ])('a %s that is not there is refused by name, and no pack is left', (option, value, message) => {
    const run = train('refit', at('labels.csv'), '--out', at('none'), option, value, ...shared);
    expect(run).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(existsSync(at('none'))).toBe(false);
  });
});
