import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeLossless } from './lossless.ts';
import { decodeLossy } from './lossy.ts';
import { readFrame } from './segments.ts';

// No DICOM tool writes restart markers. libjpeg-turbo 3.2's cjpeg made these from the formulae below, with
// `-precision 16 -lossless 4 -restart 3` and `-precision 12 -quality 100 -restart 2B`.
const fixture = (name) => readFileSync(join(__dirname, 'fixtures', `${name}-restarts.jpg`));
const format = { width: 21, height: 19, photometric: 'MONOCHROME2' };
const picture = (grey) => Array.from({ length: 21 * 19 }, (_, index) => grey(index % 21, Math.floor(index / 21)));

test('lossless JPEG restarts its prediction, and takes differences of all 16 bits', () => {
  const stream = fixture('lossless');
  const expected = picture((x, y) =>
    y === 5 ? 32768 * (x % 2) : (x * x * 977 + y * 7919 + (y === 3 ? 32768 * (x % 2) : 0)) % 65536,
  );
  expect([...decodeLossless(stream, readFrame(stream), format).data]).toEqual(expected);
});

test('12-bit JPEG restarts its DC value, and fills partial blocks', async () => {
  const stream = fixture('twelve-bit');
  const { data } = await decodeLossy(stream, readFrame(stream), format);
  const errors = picture((x, y) => Math.abs(data[21 * y + x] - (100 + 150 * x + 2 * y * y)));
  expect(Math.max(...errors)).toBeLessThanOrEqual(1);
});

test('a lost restart interval is refused', () => {
  const whole = fixture('lossless');
  const [from, to] = ['ffd1', 'ffd2'].map((marker) => whole.indexOf(marker, 0, 'hex'));
  const stream = Buffer.concat([whole.subarray(0, from), whole.subarray(to)]);
  expect(() => decodeLossless(stream, readFrame(stream), format)).toThrow(/cut short/);
});
