import { join } from 'node:path';
import sharp from 'sharp';
import { hilum, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';
import { analysePictures, outcomeOf, untagged } from './pictures.ts';

const STUDIES = join(ROOT, 'samples/studies');
const SIDE = 512;

const svg = (body) =>
  Buffer.from(`<svg xmlns="http://www.w3.org/2000/svg" width="${SIDE}" height="${SIDE}">${body}</svg>`);
const repeated = (count, draw) => Array.from({ length: count }, (_, i) => draw(i)).join('');

let chest;
beforeAll(async () => {
  chest = await sharp(await untagged(join(STUDIES, 'effusion-2.dcm')))
    .resize(SIDE, SIDE, { fit: 'fill' })
    .toBuffer();
});

test('the demo studies pass as they lie, and are familiar', () => {
  const results = jsonLines(hilum('analyze', '--json', STUDIES).stdout);
  expect(results.map(({ status, correction, unfamiliar }) => [status, correction, unfamiliar])).toEqual(
    Array(12).fill(['analysed', undefined, false]),
  );
});

describe('a chest that is turned or inverted', () => {
  const folder = scratchFolder();
  const faults = [false, true].flatMap((inverted) => [0, 1, 2, 3].map((turns) => [turns, inverted]));
  let results;

  beforeAll(async () => {
    const pictures = faults.map(([turns, inverted]) => [
      `${turns}-${inverted}`,
      sharp(chest)
        .rotate(-90 * turns)
        .negate(inverted),
    ]);
    results = await analysePictures(folder, Object.fromEntries(pictures));
  });

  test.each(faults.slice(1))(
    'is put right (%d turns, inverted: %s), with its peak in source pixels',
    (turns, inverted) => {
      const [upright, result] = [results['0-false'], results[`${turns}-${inverted}`]];
      expect(result.correction).toEqual({ quarterTurns: turns, inverted });
      result.findings.forEach(({ probability }, i) => {
        expect(Math.abs(probability - upright.findings[i].probability)).toBeLessThan(0.02);
      });
      const peakOf = ({ findings }) => findings.find(({ name }) => name === 'Effusion').peak;
      let { x, y } = peakOf(result);
      for (let turn = 0; turn < turns; turn++) [x, y] = [SIDE - y, x];
      expect(Math.hypot(x - peakOf(upright).x, y - peakOf(upright).y)).toBeLessThan(SIDE / 50);
    },
  );
});

describe('from the pixels alone', () => {
  const folder = scratchFolder();
  const over = (body) => sharp(chest).composite([{ input: svg(body) }]);
  const part = (left, top, width, height) => sharp(chest).extract({ left, top, width, height });
  const drawing = (body) => sharp(svg(`<rect width="100%" height="100%" fill="#ddd"/>${body}`));
  const chests = {
    mirrored: () => sharp(chest).flop(),
    tilted: () => sharp(chest).rotate(10),
    'edge-enhanced': () => sharp(chest).clahe({ width: 96, height: 96 }),
    soft: () => sharp(chest).resize(128),
    'small on the plate': () =>
      sharp(chest).extend({ top: 40, bottom: 200, left: 150, right: 90, background: 'white' }),
    'stamped by MedPix': () => over('<text x="350" y="40" font-size="36" fill="#ccc">MedPix®</text>'),
    redacted: () => over('<rect width="170" height="70"/><text x="440" y="90" font-size="60" fill="white">L</text>'),
  };
  const others = {
    shoulder: () => part(0, 0, 240, 240),
    'one lung': () => part(0, 0, 240, SIDE),
    spine: () => part(190, 0, 130, SIDE),
    'upper abdomen': () => part(0, 370, SIDE, 140),
    'two dark ovals': () => drawing(repeated(2, (i) => `<ellipse cx="${160 + 192 * i}" cy="240" rx="70" ry="170"/>`)),
    'step wedge': () =>
      drawing(repeated(6, (i) => `<rect x="${85 * i}" width="85" height="${SIDE - 60 * i}" opacity="${1 - i / 7}"/>`)),
  };
  let results;

  beforeAll(async () => {
    const pictures = Object.entries({ ...chests, ...others }).map(([name, make]) => [name, make()]);
    results = await analysePictures(folder, Object.fromEntries(pictures));
  });

  test.each(Object.keys(chests))('a chest is read as it lies when %s', (name) => {
    expect([outcomeOf(results[name]), results[name].correction]).toEqual(['analysed', undefined]);
  });

  test.each(Object.keys(others))('%s is skipped', (name) => {
    expect(outcomeOf(results[name])).toBe('not-frontal-chest');
  });
});
