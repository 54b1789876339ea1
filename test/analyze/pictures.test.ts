import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import sharp from 'sharp';
import { hilum, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';

const EFFUSION = join(ROOT, 'samples/studies/effusion-2.dcm');
const dicom = readFileSync(EFFUSION);
const jpeg = dicom.subarray(dicom.indexOf('ffd8ff', 0, 'hex'), dicom.lastIndexOf('ffd9', undefined, 'hex') + 2);

/** The chest, with each pixel's channels given by its grey and its place, all from 0 to 1. */
async function painted(paint) {
  const { data, info } = await sharp(jpeg).toColourspace('b-w').raw().toBuffer({ resolveWithObject: true });
  const { width, height } = info;
  const samples = [...data].flatMap((grey, i) => paint(grey / 255, (i % width) / width, i / width / height));
  const raw = { width, height, channels: samples.length / data.length };
  return sharp(
    Uint8ClampedArray.from(samples, (value) => 255 * value),
    { raw },
  );
}

const peak = (x, y) => Math.exp(-((x - 0.7) ** 2 + (y - 0.5) ** 2) / 0.03);
const jet = (heat) => [3, 2, 1].map((centre) => Math.min(1, Math.max(0, 1.5 - Math.abs(4 * heat - centre))));
const rgb = () => sharp(jpeg).toColourspace('srgb');
const framed = (background) => rgb().extend({ top: 32, bottom: 32, left: 32, right: 32, background });
const blue = () => painted((grey) => [0.7 * grey, 0.85 * grey, grey]);
const heated = () => painted((grey, x, y) => jet(peak(x, y)).map((value) => 0.6 * grey + 0.4 * value));

const EXACT = {
  'grey.png': () => sharp(jpeg).toColourspace('b-w'),
  'rgba.png': () => rgb().ensureAlpha(),
  'grey16.png': () => sharp(jpeg).toColourspace('grey16'),
  'rgb16.png': () => sharp(jpeg).toColourspace('rgb16'),
  'rgba16.png': () => sharp(jpeg).ensureAlpha().toColourspace('rgb16'),
  'transparent-bone.png': () => painted((grey) => [grey, grey > 0.8 ? 0 : 1]),
};
const NEAR = {
  'blue.png': blue,
  'blue.jpg': async () => (await blue()).jpeg({ quality: 98 }),
  'sepia.png': () => painted((grey) => [grey, 0.89 * grey, 0.69 * grey]),
  'coloured-frame.png': () => framed('#1e50a0'),
};
const MARGINS = {
  'clear-black.png': () => framed('#00000000'),
  'clear-white.png': () => framed('#ffffff00'),
};
const COLOURED = {
  'heat-map.png': heated,
  'heat-map.jpg': heated,
  'red-patch.png': () => painted((grey, x, y) => [1, 0, 0].map((value) => grey + peak(x, y) * (value - grey))),
  'false-colour.png': () => painted(jet),
};

describe('a chest saved as a picture', () => {
  const folder = scratchFolder();
  let results;
  const gap = (a, b) =>
    Math.max(
      ...results[a].findings.map((found, i) => Math.abs(found.probability - results[b].findings[i].probability)),
    );

  beforeAll(async () => {
    writeFileSync(join(folder, 'grey.jpg'), jpeg);
    for (const [name, make] of Object.entries({ ...EXACT, ...NEAR, ...MARGINS, ...COLOURED })) {
      await (await make()).toFile(join(folder, name));
    }
    const lines = jsonLines(hilum('analyze', '--json', EFFUSION, folder).stdout);
    results = Object.fromEntries(lines.map((result) => [basename(result.file), result]));
  });

  test.each(['grey.jpg', ...Object.keys(EXACT)])('%s reads as the DICOM does', (name) => {
    expect(gap(name, 'effusion-2.dcm')).toBeLessThan(0.02);
  });

  test.each(Object.keys(NEAR))('%s reads nearly as the DICOM does', (name) => {
    expect(gap(name, 'effusion-2.dcm')).toBeLessThan(0.05);
  });

  test('what a transparent margin hides makes no difference', () => {
    expect(gap('clear-white.png', 'clear-black.png')).toBe(0);
  });

  test.each(Object.keys(COLOURED))('%s is skipped, as a DICOM file would be', (name) => {
    expect(results[name].reason?.code).toBe('colour-image');
  });
});
