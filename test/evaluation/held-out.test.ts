import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, hilum, scratchFolder, SHARED } from '../support/outside.ts';

/** Mean AUROC on the same split of the plain average of the CNNs that the pack started from. */
const BASELINE = { five: 0.863, all: 0.824 };
const MARGIN = 0.003;

describeWith(['shared'], 'the default pack on the held-out split', () => {
  const folder = scratchFolder();
  let evaluation;

  beforeAll(() => {
    const views = join(SHARED, 'data/views');
    const frontals = readFileSync(join(views, 'index.csv'), 'utf8').match(/^[^,]+(?=,frontal,)/gm);
    const elsewhere = join(folder, 'frontals.csv');
    writeFileSync(elsewhere, ['name', ...frontals.map((name) => join(views, name))].join('\n'));
    const labels = join(SHARED, 'data/chests/index.csv');
    const { status, stdout, stderr } = hilum('evaluate', labels, '--split', 'test', '--elsewhere', elsewhere, '--json');
    if (status !== 0) throw new Error(stderr);
    evaluation = JSON.parse(stdout);
  }, 600_000);

  test('passes 99% of the images through its gate', () => {
    expect(evaluation.images.analysed / evaluation.images.listed).toBeGreaterThanOrEqual(0.99);
  });

  test.each([
    ['five', 5],
    ['all', 14],
  ])('ranks as well as the plain average over %s findings', (set, count) => {
    expect(evaluation.means[set].findings).toHaveLength(count);
    expect(evaluation.means[set].auroc.value).toBeGreaterThanOrEqual(BASELINE[set] - MARGIN);
  });

  test("peaks in at least half of the radiologists' boxes", () => {
    expect(evaluation.peakInBox.share.value).toBeGreaterThanOrEqual(0.5);
  });

  test('is calibrated over the seven findings, and calls 5 to 15% of them uncertain', () => {
    const { findings, ece, uncertainShare } = evaluation.means.seven;
    expect(findings).toHaveLength(7);
    expect(ece).toBeLessThanOrEqual(0.03);
    expect(uncertainShare).toBeGreaterThanOrEqual(0.05);
    expect(uncertainShare).toBeLessThanOrEqual(0.15);
  });

  test('measures what its doubts add to the probability, and its entropy on other hospitals', () => {
    const { variance, disagreement } = evaluation.errors.signals;
    const figures = [
      variance.aurocAtEqualProbability,
      disagreement.aurocAtEqualProbability,
      evaluation.dropout[0].elsewhere.rise,
    ];
    for (const { low, high } of figures) expect(high).toBeGreaterThan(low);
  });
});
