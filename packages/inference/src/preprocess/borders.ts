import type { Box } from '@hilum/core';
import type { GreyImage } from '@hilum/dicom';

/** A line is wholly border below the first share of the picture's contrast, and wholly picture above the second. */
const FLAT = 0.06;
const BUSY = 0.16;
/** No more than this share of a side is taken from each edge. */
const DEEPEST = 0.4;
/** Enough to peel collimation inside padding: a row is flat only once the columns beside it have gone. */
const ROUNDS = 3;

/** At a collimator's edge the grey jumps from one line to the next: surely by the second share of the contrast. */
const SOFT = 0.3;
const SHARP = 0.45;
/** How much of a line must jump, which is more than a fluid level can span. */
const JUMPING_SHARE = 0.6;
/** What lies outside such an edge may be shaded, noisy or lettered, but holds no anatomy. */
const QUIET = 0.3;
const LOUD = 0.45;
/** A border thinner than this share of a side does no harm, and is mostly the rim of the detector. */
const THIN = 0.02;
const RUNS = 64;
const PROBES = 48;

interface Span {
  from: number;
  to: number;
}

interface Axis {
  count: number;
  stride: number;
}

/** From 0 at `none` to 1 at `all`. */
function between(value: number, none: number, all: number): number {
  return Math.max(0, Math.min(1, (value - none) / (all - none)));
}

function meanDeviation(pixels: Float32Array, start: number, stride: number, count: number): number {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += pixels[start + i * stride]!;
  const mean = sum / count;
  let deviation = 0;
  for (let i = 0; i < count; i++) deviation += Math.abs(pixels[start + i * stride]! - mean);
  return deviation / count;
}

/** Taken over short runs of pixels, so that the grain of an unexposed border does not count as picture. */
function deviationOfLine(pixels: Float32Array, start: number, stride: number, count: number): number {
  const length = Math.ceil(count / RUNS);
  const runs = new Float32Array(Math.floor(count / length));
  const first = start + ((count % length) >> 1) * stride;
  for (let i = 0; i < runs.length * length; i++) runs[(i / length) | 0]! += pixels[first + i * stride]! / length;
  return meanDeviation(runs, 0, 1, runs.length);
}

/** The mean absolute deviation of a grid of samples from the middle of a box. */
export function contrastOf({ pixels, width }: GreyImage, box: Box): number {
  const side = 48;
  const at = (start: number, length: number, i: number): number =>
    Math.floor(start + length * (0.15 + (0.7 * (i + 0.5)) / side));
  const samples = new Float32Array(side * side);
  for (let y = 0; y < side; y++) {
    const row = at(box.y, box.height, y) * width;
    for (let x = 0; x < side; x++) samples[y * side + x] = pixels[row + at(box.x, box.width, x)]!;
  }
  return meanDeviation(samples, 0, 1, samples.length);
}

/** How far the probes jump one way between two lines, leaving out the few that jump least. */
function jumpBetween(before: Float32Array, after: Float32Array): number {
  const jumps = after.map((grey, i) => grey - before[i]!).sort();
  const weakest = Math.floor(PROBES * (1 - JUMPING_SHARE));
  return Math.max(jumps[weakest]!, -jumps[PROBES - 1 - weakest]!);
}

/** How many lines lie outside a collimator's edge on one side. `probesAt` gives greys spread along a line. */
function depthOfCollimation(lines: number, contrast: number, probesAt: (depth: number) => Float32Array): number {
  let found = 0;
  let outside = 0;
  let line = probesAt(0);
  for (let depth = 1; depth < lines * DEEPEST; depth++) {
    outside += meanDeviation(line, 0, 1, PROBES) / contrast;
    const quiet = between(outside / depth, LOUD, QUIET);
    if (quiet === 0 && depth > 8) break;
    const next = probesAt(depth);
    const sharp = between(jumpBetween(line, next) / contrast, SOFT, SHARP);
    found = Math.max(found, depth * Math.min(quiet, sharp, between(depth / lines, THIN, 2 * THIN)));
    line = next;
  }
  return Math.round(found);
}

function insideCollimation(pixels: Float32Array, contrast: number, lines: Axis, along: Axis): Span {
  const probesOf = (line: number): Float32Array => {
    const probes = new Float32Array(PROBES);
    for (let i = 0; i < PROBES; i++) {
      probes[i] = pixels[line * lines.stride + Math.floor(((i + 0.5) * along.count) / PROBES) * along.stride]!;
    }
    return probes;
  };
  return {
    from: depthOfCollimation(lines.count, contrast, probesOf),
    to: lines.count - depthOfCollimation(lines.count, contrast, (depth) => probesOf(lines.count - 1 - depth)),
  };
}

/** Lines count in part, so that noise or lossy coding moves an edge a little and never by a jump. */
function depthOfBorder(lines: number, contrast: number, deviationAt: (depth: number) => number): number {
  let depth = 0;
  let share = 1;
  for (let line = 0; line < lines * DEEPEST && share > 0; line++) {
    share = Math.min(share, between(deviationAt(line) / contrast, BUSY, FLAT));
    depth += share;
  }
  return depth;
}

function innerSpan({ from, to }: Span, contrast: number, deviationOf: (line: number) => number): Span {
  return {
    from: from + depthOfBorder(to - from, contrast, (depth) => deviationOf(from + depth)),
    to: to - depthOfBorder(to - from, contrast, (depth) => deviationOf(to - 1 - depth)),
  };
}

/** The part of the image inside any flat border (collimation, padding, a shutter), in its own pixels. */
export function insideBorders(image: GreyImage): Box {
  const { pixels, width, height } = image;
  const boxOf = (x: Span, y: Span): Box => ({ x: x.from, y: y.from, width: x.to - x.from, height: y.to - y.from });
  const whole = contrastOf(image, { x: 0, y: 0, width, height });
  if (whole === 0) return { x: 0, y: 0, width, height };
  const [xs, ys] = [
    { count: width, stride: 1 },
    { count: height, stride: width },
  ];
  const [openX, openY] = [insideCollimation(pixels, whole, xs, ys), insideCollimation(pixels, whole, ys, xs)];
  let box = boxOf(openX, openY);
  for (let round = 0; round < ROUNDS; round++) {
    const contrast = contrastOf(image, box);
    if (contrast === 0) break;
    const left = Math.ceil(box.x);
    const across = Math.floor(box.x + box.width) - left;
    const rows = innerSpan(openY, contrast, (y) => deviationOfLine(pixels, y * width + left, 1, across));
    const top = Math.ceil(rows.from);
    const down = Math.floor(rows.to) - top;
    const columns = innerSpan(openX, contrast, (x) => deviationOfLine(pixels, top * width + x, width, down));
    box = boxOf(columns, rows);
  }
  return box;
}
