import { enlargeGrid, REGION_LEVEL, withinFrame, type Finding, type HeatMap, type Point } from '@hilum/core';
import { contours } from 'd3-contour';

const SAMPLES = { width: 128, height: 128 };
/** The colour starts here, as a share of the peak, so that the rest of the chest stays clear. */
const FLOOR = REGION_LEVEL / 2;

export interface Shape {
  /** Closed outlines, in source pixels. */
  rings: Point[][];
  /** Row by row over the heat map's frame, from 0 (clear) to 1 (the peak). */
  heat?: { width: number; height: number; values: Float32Array };
}

function shapeOfMap(heatMap: HeatMap): Shape {
  const samples = enlargeGrid(heatMap, SAMPLES);
  const peak = samples.reduce((highest, value) => Math.max(highest, value), 0);
  if (peak <= 0) return { rings: [] };
  const { coordinates } = contours()
    .size([SAMPLES.width, SAMPLES.height])
    .contour(Array.from(samples), peak * REGION_LEVEL);
  const placed = ([x, y]: number[]): Point =>
    withinFrame({ x: x!, y: y!, width: 0, height: 0 }, SAMPLES, heatMap.frame);
  return {
    rings: coordinates.flat().map((ring) => ring.map(placed)),
    heat: { ...SAMPLES, values: samples.map((value) => Math.max(0, (value / peak - FLOOR) / (1 - FLOOR))) },
  };
}

/** The outline runs where the map falls to the level that bounds the report's region, round every lobe that reaches it. */
export function shapeOf({ heatMap, region }: Finding): Shape {
  if (heatMap) return shapeOfMap(heatMap);
  if (!region) return { rings: [] };
  const { x, y } = region;
  const [right, bottom] = [x + region.width, y + region.height];
  const corners = [
    [x, y],
    [right, y],
    [right, bottom],
    [x, bottom],
  ] as const;
  return { rings: [corners.map(([x, y]) => ({ x, y }))] };
}
