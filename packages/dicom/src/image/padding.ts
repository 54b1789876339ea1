import type { Box } from '@hilum/core';
import type { Samples } from '../codecs/samples.ts';
import type { Dataset } from '../file/dataset.ts';
import { asSigned } from './lookup-table.ts';

export interface Padding {
  /** 1 for each bit pattern that is padding. */
  byPattern: Uint8Array;
  /** What is left once whole rows and columns of padding are cut off, in samples. */
  bounds: Box;
}

/**
 * PS3.3 C.7.5.1.1.2. Padding lies around a picture, so a value that no edge holds is taken for anatomy: devices state
 * one as a matter of course, and saturated tissue reaches it.
 */
export function paddingOf(
  dataset: Dataset,
  { data, width }: Samples,
  storedValues: Int32Array,
  signed: boolean,
  within: Box,
): Padding | undefined {
  const stated = dataset.number('PixelPaddingValue');
  if (stated === undefined) return undefined;
  const ends = [stated, dataset.number('PixelPaddingRangeLimit') ?? stated].map((word) =>
    signed ? asSigned(word) : word,
  );
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const byPattern = new Uint8Array(storedValues.length);
  storedValues.forEach((value, pattern) => (byPattern[pattern] = value >= low && value <= high ? 1 : 0));

  let [left, top, right, bottom] = [within.x, within.y, within.x + within.width, within.y + within.height];
  const share = (start: number, stride: number, count: number): number => {
    let padded = 0;
    for (let index = 0; index < count; index++) padded += byPattern[data[start + index * stride]!]!;
    return padded / count;
  };
  const inRow = (y: number): number => share(y * width + left, 1, right - left);
  const inColumn = (x: number): number => share(top * width + x, width, bottom - top);
  if (inRow(top) + inRow(bottom - 1) + inColumn(left) + inColumn(right - 1) === 0) return undefined;

  while (top < bottom && inRow(top) === 1) top++;
  if (top === bottom) return { byPattern, bounds: within };
  while (inRow(bottom - 1) === 1) bottom--;
  while (inColumn(left) === 1) left++;
  while (inColumn(right - 1) === 1) right--;
  return { byPattern, bounds: { x: left, y: top, width: right - left, height: bottom - top } };
}
