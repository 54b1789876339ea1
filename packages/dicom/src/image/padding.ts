import type { Box } from '@hilum/core';
import type { SampleArray, Samples } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { asSigned } from './lookup-table.ts';

/** No more than this share of a side is cut from each edge. */
const DEEPEST = 0.4;
const PROBED_ROWS = 64;
/** In samples: far enough to pass the ringing of a wavelet level. */
const REACH = 3;
/** Of the picture's range. */
const MIN_JUMP = 0.1;

export interface Padding {
  /** 1 for each bit pattern that is padding. */
  byPattern: Uint8Array;
  /** What is left, in samples, without any border that is padding or of one value. */
  bounds: Box;
}

/** PS3.3 C.7.5.1.1.2. */
function markStated(dataset: Dataset, storedValues: Int32Array, signed: boolean, byPattern: Uint8Array): void {
  const value = dataset.number('PixelPaddingValue');
  if (value === undefined) return;
  const ends = [value, dataset.number('PixelPaddingRangeLimit') ?? value].map((end) => (signed ? asSigned(end) : end));
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  for (let pattern = 0; pattern < storedValues.length; pattern++) {
    if (storedValues[pattern]! >= low && storedValues[pattern]! <= high) byPattern[pattern] = 1;
  }
}

/** A row or a column of samples. */
interface Line {
  start: number;
  stride: number;
  length: number;
}

function share(data: SampleArray, { start, stride, length }: Line, test: (pattern: number) => boolean): number {
  let count = 0;
  for (let index = 0; index < length; index++) if (test(data[start + index * stride]!)) count++;
  return count / length;
}

/** Lines that are mostly border are passed over in search of a wholly empty one, as a label may be burned into it. */
function depthOfBorder(data: SampleArray, padding: Uint8Array, lines: number, lineAt: (depth: number) => Line): number {
  let found = 0;
  for (let depth = 0; depth < Math.floor(DEEPEST * lines); depth++) {
    const line = lineAt(depth);
    const empty = share(data, line, (pattern) => pattern === data[line.start] || padding[pattern] === 1);
    if (empty === 1) found = depth + 1;
    if (empty < 0.5) break;
  }
  return found;
}

/** The picture fades into anatomy that is saturated, whereas padding starts with a jump. */
function blendsIn({ data, width }: Samples, storedValues: Int32Array, padding: Uint8Array, box: Box): boolean {
  const jumps: number[] = [];
  let [lowest, highest] = [Infinity, -Infinity];
  for (let y = box.y; y < box.y + box.height; y += Math.ceil(box.height / PROBED_ROWS)) {
    for (let at = y * width + box.x, end = at + box.width - 2 * REACH; at < end; at += REACH) {
      const [here, further] = [data[at]!, data[at + 2 * REACH]!];
      if (padding[here] !== padding[further]) jumps.push(Math.abs(storedValues[here]! - storedValues[further]!));
      if (padding[here]) continue;
      lowest = Math.min(lowest, storedValues[here]!);
      highest = Math.max(highest, storedValues[here]!);
    }
  }
  return jumps.filter((jump) => jump < MIN_JUMP * (highest - lowest)).length > 0.75 * jumps.length;
}

/** Padding is often not declared, and must go before the picture is reduced, which would smear it into the edge. */
export function paddingOf(
  dataset: Dataset,
  samples: Samples,
  storedValues: Int32Array,
  signed: boolean,
  within: Box,
): Padding {
  const { data, width } = samples;
  const byPattern = new Uint8Array(storedValues.length);
  markStated(dataset, storedValues, signed, byPattern);

  let [left, top, right, bottom] = [within.x, within.y, within.x + within.width, within.y + within.height];
  const row = (y: number): Line => ({ start: y * width + left, stride: 1, length: right - left });
  const column = (x: number): Line => ({ start: top * width + x, stride: width, length: bottom - top });
  const edges = (): Line[] => [row(top), row(bottom - 1), column(left), column(right - 1)];

  top += depthOfBorder(data, byPattern, within.height, (depth) => row(top + depth));
  bottom -= depthOfBorder(data, byPattern, within.height, (depth) => row(bottom - 1 - depth));
  left += depthOfBorder(data, byPattern, within.width, (depth) => column(left + depth));
  right -= depthOfBorder(data, byPattern, within.width, (depth) => column(right - 1 - depth));

  // Devices state a value as a matter of course. Anatomy that happens to hold it must not turn black.
  const bounds = { x: left, y: top, width: right - left, height: bottom - top };
  const atNoEdge = edges().every((line) => share(data, line, (pattern) => byPattern[pattern] === 1) === 0);
  if (atNoEdge || blendsIn(samples, storedValues, byPattern, bounds)) byPattern.fill(0);

  const blank = edges().every((line) => share(data, line, (pattern) => pattern === data[line.start]) === 1);
  return { byPattern, bounds: blank ? within : bounds };
}
