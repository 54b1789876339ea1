import { readFileSync } from 'node:fs';
import { decodeGrey, readDicom } from '@hilum/dicom';
import fc from 'fast-check';
import sharp from 'sharp';
import { installedPath } from '../installation.ts';
import { chestTemplate, matchTemplate } from './crop.ts';
import { prepare } from './prepare.ts';
import { resample } from './resample.ts';

let chest;
beforeAll(async () => {
  chest = await decodeGrey(readDicom(readFileSync(installedPath('samples/studies/mass-1.dcm'))));
});

function imageOf(width, height, greyAt) {
  const pixels = new Float32Array(width * height).map((_, i) => greyAt(i % width, Math.floor(i / width)));
  return { width, height, pixels, frame: { x: 0, y: 0, width, height }, source: { width, height } };
}

const meanDifference = (a, b) => a.reduce((sum, value, i) => sum + Math.abs(value - b[i]), 0) / a.length;

test('resampling agrees with libvips', async () => {
  const { width, height } = chest;
  const bytes = Uint8Array.from(chest.pixels, (grey) => Math.round(255 * grey));
  const judged = await sharp(bytes, { raw: { width, height, channels: 1 } })
    .resize(256, 256, { fit: 'fill', kernel: 'cubic' })
    .toColourspace('b-w')
    .raw()
    .toBuffer();
  const ours = resample(chest, { x: 0, y: 0, width, height }, 256).map((grey) => 255 * grey);
  expect(meanDifference(ours, judged)).toBeLessThan(0.6);
});

test('a border of any grey and depth, and any linear window, leave the picture and its place as they were', () => {
  const plain = prepare(chest);
  const depth = fc.integer({ min: 0, max: 200 });
  const share = fc.double({ min: 0.05, max: 1, noNaN: true });
  fc.assert(
    fc.property(depth, depth, depth, depth, share, share, (left, top, right, bottom, border, gain) => {
      const framed = imageOf(left + chest.width + right, top + chest.height + bottom, (x, y) => {
        const inside = x >= left && x < left + chest.width && y >= top && y < top + chest.height;
        return gain * (inside ? chest.pixels[(y - top) * chest.width + x - left] : border);
      });
      const { pixels, frame } = prepare(framed);
      expect(meanDifference(pixels, plain.pixels)).toBeLessThan(1);
      expect(Math.hypot(frame.x - left - plain.frame.x, frame.y - top - plain.frame.y)).toBeLessThan(2);
    }),
    { seed: 5, numRuns: 8 },
  );
});

test.each([
  ['blank-image', 400, () => 0.3],
  ['blank-image', 400, (x, y) => (x < 30 && y < 30 ? 1 : 0)],
  ['noise-image', 400, (x, y) => Math.abs(Math.sin(x * 12.9898 + y * 78.233) * 43758.5453) % 1],
  ['too-small', 127, (x) => x / 127],
])('%s is turned away', (code, side, greyAt) => {
  expect(() => prepare(imageOf(side, side, greyAt))).toThrow(expect.objectContaining({ code }));
});

test('template matching follows a chest that has moved', () => {
  const { pixels } = prepare(chest);
  const moved = pixels.map((_, i) => pixels[i - 10 * 256 + 6] ?? 0);
  expect(matchTemplate(moved, chestTemplate([pixels]))).toEqual({ x: 10, y: 26 });
});
