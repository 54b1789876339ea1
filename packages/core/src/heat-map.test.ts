import fc from 'fast-check';
import { contains } from './geometry.ts';
import { heatMapOf, locate } from './heat-map.ts';

const frame = { x: 100, y: 50, width: 700, height: 1400 };
const mapOf = (values) => heatMapOf({ columns: 7, rows: 7, values }, frame);
const spots = (cells) => Array.from({ length: 49 }, (_, cell) => cells[cell] ?? -3);

test('one hot cell is located in source pixels', () => {
  const { peak, region } = locate(mapOf(spots({ [2 * 7 + 5]: 4 })));
  expect(Math.abs(peak.x - 650)).toBeLessThanOrEqual(7);
  expect(Math.abs(peak.y - 550)).toBeLessThanOrEqual(13);
  expect(contains(region, { x: 600, y: 450 }) && contains(region, { x: 700, y: 650 })).toBe(true);
  expect(region.width).toBeLessThan(150);
});

test('the region leaves out a second, separate spot', () => {
  const { region } = locate(mapOf(spots({ [3 * 7 + 1]: 4, [3 * 7 + 5]: 3 })));
  expect(region.x + region.width).toBeLessThan(400);
});

test('the peak lies in the region, and the region in the frame', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 49, maxLength: 49 }), (values) => {
      const { peak, region } = locate(mapOf(values));
      expect(contains(region, peak)).toBe(true);
      expect(contains(frame, region)).toBe(true);
      expect(contains(frame, { x: region.x + region.width, y: region.y + region.height })).toBe(true);
    }),
    { seed: 4 },
  );
});

test('a flat map points nowhere in particular', () => {
  expect(locate(mapOf(spots({}))).region).toEqual(frame);
});
