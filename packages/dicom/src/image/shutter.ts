import type { Box, Point, Size } from '@hilum/core';
import type { Dataset } from '../file/dataset.ts';

/** A shutter that leaves less of the image than this is a placeholder or a mistake. */
const MIN_OPEN_SHARE = 0.05;
const MAX_VERTICES = 256;

/** Whether each x of the row at `y` is open, in source pixels. */
type Opening = (y: number) => (x: number) => boolean;

export interface Shutter {
  bounds: Box;
  /** Absent where everything within the bounds is open. */
  opening?: Opening;
}

function boxBetween(left: number, top: number, right: number, bottom: number): Box {
  return { x: left, y: top, width: Math.max(0, right - left), height: Math.max(0, bottom - top) };
}

function overlap(a: Box, b: Box): Box {
  const [right, bottom] = [Math.min(a.x + a.width, b.x + b.width), Math.min(a.y + a.height, b.y + b.height)];
  return boxBetween(Math.max(a.x, b.x), Math.max(a.y, b.y), right, bottom);
}

/** The standard gives row, then column, counted from 1. */
function pixelCentres(values: number[]): Point[] {
  return Array.from({ length: values.length >> 1 }, (_, index) => ({
    x: values[2 * index + 1]! - 0.5,
    y: values[2 * index]! - 0.5,
  }));
}

function rectangle(dataset: Dataset): Shutter {
  const [left, right] = [dataset.number('ShutterLeftVerticalEdge'), dataset.number('ShutterRightVerticalEdge')];
  const [top, bottom] = [dataset.number('ShutterUpperHorizontalEdge'), dataset.number('ShutterLowerHorizontalEdge')];
  return { bounds: boxBetween((left ?? NaN) - 1, (top ?? NaN) - 1, right ?? NaN, bottom ?? NaN) };
}

function circle(dataset: Dataset): Shutter | undefined {
  const [centre] = pixelCentres(dataset.numbers('CenterOfCircularShutter'));
  const radius = dataset.number('RadiusOfCircularShutter');
  if (!centre || radius === undefined) return undefined;
  return {
    bounds: boxBetween(centre.x - radius, centre.y - radius, centre.x + radius, centre.y + radius),
    opening: (y) => {
      const reach = Math.sqrt(radius ** 2 - (y - centre.y) ** 2);
      return (x) => Math.abs(x - centre.x) <= reach;
    },
  };
}

function polygon(dataset: Dataset): Shutter | undefined {
  const vertices = pixelCentres(dataset.numbers('VerticesOfThePolygonalShutter'));
  if (vertices.length < 3 || vertices.length > MAX_VERTICES) return undefined;
  const [xs, ys] = [vertices.map(({ x }) => x), vertices.map(({ y }) => y)];
  return {
    bounds: boxBetween(Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)),
    opening: (y) => {
      const crossings = vertices.flatMap((a, index) => {
        const b = vertices.at(index - 1)!;
        return a.y <= y === b.y <= y ? [] : [a.x + ((y - a.y) / (b.y - a.y)) * (b.x - a.x)];
      });
      return (x) => crossings.reduce((inside, crossing) => inside !== crossing <= x, false);
    },
  };
}

const SHAPES = { RECTANGULAR: rectangle, CIRCULAR: circle, POLYGONAL: polygon };

/** What the display shutters (PS3.3 C.7.6.11) leave open together, with bounds in whole pixels. */
export function shutterOf(dataset: Dataset, { width, height }: Size): Shutter {
  const named = dataset.code('ShutterShape') ?? '';
  let bounds: Box = { x: 0, y: 0, width, height };
  const openings: Opening[] = [];
  for (const [name, read] of Object.entries(SHAPES)) {
    const shape = named.includes(name) ? read(dataset) : undefined;
    if (!shape) continue;
    const open = overlap(bounds, shape.bounds);
    if (!(open.width * open.height >= MIN_OPEN_SHARE * width * height)) continue;
    const [right, bottom] = [Math.ceil(open.x + open.width), Math.ceil(open.y + open.height)];
    bounds = boxBetween(Math.floor(open.x), Math.floor(open.y), right, bottom);
    if (shape.opening) openings.push(shape.opening);
  }
  const [first, second] = openings;
  if (!first || !second) return { bounds, opening: first };
  return {
    bounds,
    opening: (y) => {
      const [a, b] = [first(y), second(y)];
      return (x) => a(x) && b(x);
    },
  };
}
