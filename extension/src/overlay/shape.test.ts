import { heatMapOf, locate } from '@hilum/core';
import fc from 'fast-check';
import { shapeOf } from './shape.ts';

const frame = { x: 40, y: 100, width: 800, height: 1000 };

function boundsOf(ring) {
  const [xs, ys] = [ring.map(({ x }) => x), ring.map(({ y }) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

test("the outline of a single lobe fills the report's region", () => {
  const place = fc.double({ min: 0, max: 7, noNaN: true });
  fc.assert(
    fc.property(place, place, (column, row) => {
      const values = Array.from({ length: 64 }, (_, at) =>
        Math.exp(-(((at % 8) - column) ** 2 + (Math.floor(at / 8) - row) ** 2) / 3),
      );
      const heatMap = heatMapOf({ columns: 8, rows: 8, values }, frame);
      const { x, y, width, height } = locate(heatMap).region;
      const { rings } = shapeOf({ heatMap });
      expect(rings).toHaveLength(1);
      const gaps = boundsOf(rings[0]).map((edge, at) => Math.abs(edge - [x, y, x + width, y + height][at]));
      expect(Math.max(...gaps)).toBeLessThan(frame.height / 64);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('both sides of a bilateral finding are outlined, and a flat map has no outline', () => {
  const mapOf = (cells) => ({
    columns: 7,
    rows: 7,
    frame,
    values: Array.from({ length: 49 }, (_, at) => cells[at] ?? 0),
  });
  expect(shapeOf({ heatMap: mapOf({ 36: 255, 40: 200 }) }).rings).toHaveLength(2);
  expect(shapeOf({ heatMap: mapOf({}) })).toEqual({ rings: [] });
});
