import type { Box } from '@hilum/core';
import type { Samples } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { asSigned } from './lookup-table.ts';

/** No more than this share of a side is cut from each edge. */
const DEEPEST = 0.4;

export interface Padding {
  /** 1 for each bit pattern that is padding. */
  byPattern: Uint8Array;
  /** What is left, in samples, without the outer rows and columns that are all padding or all one value. */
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

/** Padding is often not declared, and must go before the picture is reduced, which would smear it into the edge. */
export function paddingOf(
  dataset: Dataset,
  { data, width }: Samples,
  storedValues: Int32Array,
  signed: boolean,
  within: Box,
): Padding {
  const byPattern = new Uint8Array(storedValues.length);
  markStated(dataset, storedValues, signed, byPattern);

  let [left, top, right, bottom] = [within.x, within.y, within.x + within.width, within.y + within.height];
  type Test = (pattern: number, first: number) => boolean;
  const along = (start: number, stride: number, count: number, test: Test): boolean => {
    for (let index = 0; index < count; index++) if (!test(data[start + index * stride]!, data[start]!)) return false;
    return true;
  };
  const inRow = (y: number, test: Test): boolean => along(y * width + left, 1, right - left, test);
  const inColumn = (x: number, test: Test): boolean => along(top * width + x, width, bottom - top, test);

  // Devices state a value as a matter of course. One that no edge holds is saturated anatomy, and must not turn black.
  const unpadded: Test = (pattern) => byPattern[pattern] === 0;
  if (
    inRow(top, unpadded) &&
    inRow(bottom - 1, unpadded) &&
    inColumn(left, unpadded) &&
    inColumn(right - 1, unpadded)
  ) {
    byPattern.fill(0);
  }

  const empty: Test = (pattern, first) => pattern === first || byPattern[pattern] === 1;
  const [rows, columns] = [Math.floor(DEEPEST * within.height), Math.floor(DEEPEST * within.width)];
  while (top < within.y + rows && inRow(top, empty)) top++;
  while (bottom > within.y + within.height - rows && inRow(bottom - 1, empty)) bottom--;
  while (left < within.x + columns && inColumn(left, empty)) left++;
  while (right > within.x + within.width - columns && inColumn(right - 1, empty)) right--;
  const blank = inRow(top, empty) && inRow(bottom - 1, empty) && inColumn(left, empty) && inColumn(right - 1, empty);
  if (blank) return { byPattern, bounds: within };
  return { byPattern, bounds: { x: left, y: top, width: right - left, height: bottom - top } };
}
