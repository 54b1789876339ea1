import { turnGrid } from '../preprocess/orientation.ts';
import { localise } from './localise.ts';

const frame = { x: 100, y: 0, width: 512, height: 1024 };

/** One bright cell of 32 pixels in a prepared image, as the source holds it. */
const spot = new Uint8Array(256 * 256).map((_, i) =>
  i % 256 >= 80 && i % 256 < 112 && i >> 8 >= 144 && i >> 8 < 176 ? 1 : 0,
);

test.each([0, 1, 2, 3])('a spot is found where the source has it, after %d quarter turns', (quarterTurns) => {
  const upright = turnGrid(spot, quarterTurns);
  const corner = { x: 0, y: 32 };
  const cells = new Float32Array(49);
  for (let y = 0; y < 224; y++) {
    for (let x = 0; x < 224; x++) cells[(y >> 5) * 7 + (x >> 5)] += upright[(corner.y + y) * 256 + corner.x + x];
  }
  const { peak } = localise([{ view: { ...corner, side: 224 }, side: 7, activation: () => cells }], 0, {
    frame,
    quarterTurns,
  });
  expect(Math.abs(peak.x - (100 + 2 * 96))).toBeLessThanOrEqual(2 * 2);
  expect(Math.abs(peak.y - 4 * 160)).toBeLessThanOrEqual(4 * 2);
});

test('where a member reads the whole image, the map is its alone and covers the whole frame', () => {
  const brightAt = (side, cell, value) => () => new Float32Array(side * side).fill(value, cell, cell + 1);
  const crop = { view: { x: 16, y: 16, side: 224 }, side: 7, activation: brightAt(7, 40, 100) };
  const whole = { view: { x: 0, y: 0, side: 256 }, side: 8, activation: brightAt(8, 8 + 2, 1) };
  const { peak, heatMap } = localise([crop, whole], 0, { frame, quarterTurns: 0 });
  expect(heatMap.frame).toEqual(frame);
  expect(Math.abs(peak.x - (100 + 2 * 80))).toBeLessThanOrEqual(2 * 2);
  expect(Math.abs(peak.y - 4 * 48)).toBeLessThanOrEqual(4 * 2);
});
