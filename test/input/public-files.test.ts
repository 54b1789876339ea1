import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, scratchFolder, SHARED } from '../support/outside.ts';
import { analysed, errorsAgainstPydicom, failing, greyOf } from './support.ts';

describeWith(['shared', 'python'], 'the public files', () => {
  const pathOf = (name) => join(SHARED, 'data/dicom', `${name}.dcm`);
  const folder = scratchFolder();

  test('each ends as its index says', () => {
    const [, ...rows] = readFileSync(join(SHARED, 'data/dicom/index.csv'), 'utf8').trim().split('\n');
    const expected = Object.fromEntries(rows.map((row) => row.replace('.dcm', '').split(',', 2)));
    const { results } = analysed(...Object.keys(expected).map(pathOf));
    expect(Object.keys(results)).toHaveLength(rows.length);
    const outcomes = Object.fromEntries(Object.entries(results).map(([name, { status }]) => [name, status]));
    expect(failing(outcomes, (status, name) => expected[name].split('|').includes(status))).toEqual({});
  });

  test('those from other encoders decode to pydicom’s greys', async () => {
    const names = ['rg1_j2k_lossy', 'rg2_jpeg12_fixed', 'rg2_jpegls_near', 'rg3_jpeg_lossless', 'rg3_jpegls'];
    const paths = [...names.map((name) => `wg04_${name}`), 'fuji_dx_dog_thorax', 'mr_rle', 'mr_big_endian'].map(pathOf);
    expect(failing(await errorsAgainstPydicom(paths, folder), ({ mean }) => mean < 0.002)).toEqual({});
  });

  test('a 12-bit JPEG with a faulty scan header reads as its corrected copy does', async () => {
    const [faulty, fixed] = await Promise.all(['wg04_rg2_jpeg12', 'wg04_rg2_jpeg12_fixed'].map(pathOf).map(greyOf));
    expect(Buffer.from(faulty.pixels.buffer).equals(Buffer.from(fixed.pixels.buffer))).toBe(true);
  });
});
