import type { Box } from '@hilum/core';
import type { GreyImage } from '@hilum/dicom';

/** A line is wholly border below the first share of the picture's contrast, and wholly picture above the second. */
const FLAT = 0.06;
const BUSY = 0.16;
/** No more than this share of a side is taken from each edge. */
const DEEPEST = 0.4;
/** Enough to peel collimation inside padding: a row is flat only once the columns beside it have gone. */
const ROUNDS = 3;

interface Span {
  from: number;
  to: number;
}

function meanDeviation(pixels: Float32Array, start: number, stride: number, count: number): number {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += pixels[start + i * stride]!;
  const mean = sum / count;
  let deviation = 0;
  for (let i = 0; i < count; i++) deviation += Math.abs(pixels[start + i * stride]! - mean);
  return deviation / count;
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

/** Lines count in part, so that noise or lossy coding moves an edge a little and never by a jump. */
function depthOfBorder(lines: number, contrast: number, deviationAt: (depth: number) => number): number {
  let depth = 0;
  let share = 1;
  for (let line = 0; line < lines * DEEPEST && share > 0; line++) {
    share = Math.max(0, Math.min(share, (BUSY - deviationAt(line) / contrast) / (BUSY - FLAT)));
    depth += share;
  }
  return depth;
}

function innerSpan(lines: number, contrast: number, deviationOf: (line: number) => number): Span {
  return {
    from: depthOfBorder(lines, contrast, deviationOf),
    to: lines - depthOfBorder(lines, contrast, (depth) => deviationOf(lines - 1 - depth)),
  };
}

/** The part of the image inside any flat border (collimation, padding, a shutter), in its own pixels. */
export function insideBorders(image: GreyImage): Box {
  const { pixels, width, height } = image;
  let box: Box = { x: 0, y: 0, width, height };
  for (let round = 0; round < ROUNDS; round++) {
    const contrast = contrastOf(image, box);
    if (contrast === 0) break;
    const left = Math.ceil(box.x);
    const across = Math.floor(box.x + box.width) - left;
    const rows = innerSpan(height, contrast, (y) => meanDeviation(pixels, y * width + left, 1, across));
    const top = Math.ceil(rows.from);
    const down = Math.floor(rows.to) - top;
    const columns = innerSpan(width, contrast, (x) => meanDeviation(pixels, top * width + x, width, down));
    box = { x: columns.from, y: rows.from, width: columns.to - columns.from, height: rows.to - rows.from };
  }
  return box;
}
