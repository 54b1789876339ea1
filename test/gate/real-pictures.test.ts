import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { describeWith, hilum, jsonLines, scratchFolder, SHARED } from '../support/outside.ts';
import { analysePictures, outcomeOf, untagged } from './pictures.ts';

describeWith(['shared'], 'files that the gate never learnt from, without their tags', () => {
  const folder = scratchFolder();

  async function inEveryPlacement(file) {
    const picture = await untagged(join(SHARED, 'data/dicom', file));
    const pictures = [0, 1, 2, 3, 4, 5, 6, 7].map((i) => [
      i,
      sharp(picture)
        .rotate(-90 * (i % 4))
        .negate(i >= 4),
    ]);
    return Object.values(await analysePictures(folder, Object.fromEntries(pictures)));
  }

  test.each([
    ['a leg', 'wg04_rg3_j2k_lossy.dcm'],
    ['a hip', 'wg04_rg2_jpegls_near.dcm'],
    ["a dog's thorax", 'fuji_dx_dog_thorax.dcm'],
    ['a CT of the chest', 'wg04_ct1_jpegls.dcm'],
  ])('%s is skipped however it lies', async (_, file) => {
    expect((await inEveryPlacement(file)).map(({ status }) => status)).toEqual(Array(8).fill('skipped'));
  });

  test("a vendor's chest is put right however it lies", async () => {
    const [upright, ...misplaced] = await inEveryPlacement('wg04_rg1_j2k_lossy.dcm');
    expect([upright.status, upright.correction]).toEqual(['analysed', undefined]);
    expect(misplaced.map(({ correction }) => correction)).toEqual(
      [1, 2, 3, 4, 5, 6, 7].map((i) => ({ quarterTurns: i % 4, inverted: i >= 4 })),
    );
  });
});

// The gate learnt from most of these, so they show that it is wired up rightly, and not how well it generalises.
describeWith(['shared'], "other hospitals' pictures", () => {
  function analyseViews(view, every) {
    const index = readFileSync(join(SHARED, 'data/views/index.csv'), 'utf8');
    const names = [...index.matchAll(new RegExp(`^([^,\\n]+),${view},`, 'gm'))].filter((_, i) => i % every === 0);
    return jsonLines(hilum('analyze', '--json', ...names.map(([, name]) => join(SHARED, 'data/views', name))).stdout);
  }
  const share = (results, holds) => results.filter(holds).length / results.length;

  test('laterals are skipped as laterals', () => {
    const results = analyseViews('lateral', 1);
    expect(share(results, ({ status }) => status === 'skipped')).toBe(1);
    expect(share(results, (result) => outcomeOf(result) === 'lateral-view')).toBeGreaterThan(0.9);
  });

  test('other examinations are skipped', () => {
    expect(share(analyseViews('other', 3), ({ status }) => status === 'skipped')).toBeGreaterThanOrEqual(0.98);
  });

  test('frontal chests are read, and the few that are unfamiliar are uncertain', () => {
    const results = analyseViews('frontal', 3);
    expect(share(results, ({ status, correction }) => status === 'analysed' && !correction)).toBeGreaterThan(0.95);
    const unfamiliar = results.filter((result) => result.unfamiliar);
    expect(unfamiliar.length).toBeLessThan(results.length / 4);
    expect(share(unfamiliar, ({ uncertain }) => uncertain)).toBe(1);
  });
});
