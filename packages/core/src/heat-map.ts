import type { HeatMap } from './analysis.ts';
import { cubicWeight, withinFrame, type Box, type Point, type Size } from './geometry.ts';
import { mean } from './probability.ts';

/** A region is the patch round the peak that stays above this share of it. */
export const REGION_LEVEL = 0.5;
const SAMPLES_PER_CELL = 8;

interface Grid {
  columns: number;
  rows: number;
  values: ArrayLike<number>;
}

/** Interpolates each row to `length` samples, and writes it as a column. */
function enlargeAndTranspose({ columns, rows, values }: Grid, length: number): Grid & { values: Float32Array } {
  const enlarged = new Float32Array(length * rows);
  for (let i = 0; i < length; i++) {
    const centre = ((i + 0.5) * columns) / length - 0.5;
    for (let tap = Math.floor(centre) - 1; tap < centre + 2; tap++) {
      const weight = cubicWeight(tap - centre);
      const column = Math.max(0, Math.min(columns - 1, tap));
      for (let row = 0; row < rows; row++) enlarged[i * rows + row]! += weight * values[row * columns + column]!;
    }
  }
  return { columns: rows, rows: length, values: enlarged };
}

/** The grid at a larger size, by bicubic interpolation, which can overshoot its range a little. */
export function enlargeGrid(grid: Grid, { width, height }: Size): Float32Array {
  return enlargeAndTranspose(enlargeAndTranspose(grid, width), height).values;
}

/** Keeps what lies above the map's mean, which is the evidence that sets one place apart from the rest. */
export function heatMapOf({ columns, rows, values }: Grid, frame: Box): HeatMap {
  const activations = Array.from(values);
  const level = mean(activations);
  const range = Math.max(...activations) - level;
  const scaled = activations.map((value) => (range > 0 ? Math.round((255 * Math.max(0, value - level)) / range) : 0));
  return { columns, rows, values: scaled, frame };
}

function patchAround(samples: Float32Array, width: number, start: number): Box {
  const level = samples[start]! * REGION_LEVEL;
  const seen = new Uint8Array(samples.length);
  const bounds = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
  const waiting = [start];
  for (let at = waiting.pop(); at !== undefined; at = waiting.pop()) {
    if (at < 0 || at >= samples.length || seen[at] || samples[at]! < level) continue;
    seen[at] = 1;
    const x = at % width;
    const y = (at - x) / width;
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x + 1);
    bounds.top = Math.min(bounds.top, y);
    bounds.bottom = Math.max(bounds.bottom, y + 1);
    waiting.push(at - width, at + width);
    if (x > 0) waiting.push(at - 1);
    if (x < width - 1) waiting.push(at + 1);
  }
  return { x: bounds.left, y: bounds.top, width: bounds.right - bounds.left, height: bounds.bottom - bounds.top };
}

/** The map's peak and the region round it, in whole source pixels. */
export function locate(heatMap: HeatMap): { region: Box; peak: Point } {
  const size = { width: heatMap.columns * SAMPLES_PER_CELL, height: heatMap.rows * SAMPLES_PER_CELL };
  const samples = enlargeGrid(heatMap, size);
  let top = 0;
  for (let i = 1; i < samples.length; i++) if (samples[i]! > samples[top]!) top = i;

  const centre = { x: (top % size.width) + 0.5, y: Math.floor(top / size.width) + 0.5, width: 0, height: 0 };
  const peak = withinFrame(centre, size, heatMap.frame);
  const patch = withinFrame(patchAround(samples, size.width, top), size, heatMap.frame);
  const x = Math.round(patch.x);
  const y = Math.round(patch.y);
  return {
    region: { x, y, width: Math.round(patch.x + patch.width) - x, height: Math.round(patch.y + patch.height) - y },
    peak: { x: Math.round(peak.x), y: Math.round(peak.y) },
  };
}
