import type { Box, Size } from '@hilum/core';
import type { SampleArray } from '../codecs/samples.ts';
import type { GreyImage } from './grey-image.ts';

export interface ReduceOptions {
  /** The picture is halved for as long as its short side stays at least this long. */
  minSide?: number;
}

/** Twice the side that the models read. */
const DEFAULT_MIN_SIDE = 448;

/** A power of two, as JPEG 2000's levels are, so that every encoding of a picture ends on the same grid. */
export function reductionFactor({ width, height }: Size, { minSide = DEFAULT_MIN_SIDE }: ReduceOptions): number {
  return 2 ** Math.max(0, Math.floor(Math.log2(Math.min(width, height) / Math.max(1, minSide))));
}

/** The whole cells of `factor` × `factor` in the middle of `bounds`. */
export function wholeCells({ x, y, width, height }: Box, factor: number): Box {
  const [spareX, spareY] = [width % factor, height % factor];
  return { x: x + (spareX >> 1), y: y + (spareY >> 1), width: width - spareX, height: height - spareY };
}

function lookUpRow(data: SampleArray, table: Float32Array, from: number, row: Float32Array): void {
  for (let x = 0; x < row.length; x++) row[x] = table[data[from + x]!]!;
}

/** Adds two rows of samples to a row of cells. */
function addRowPair(
  data: SampleArray,
  table: Float32Array,
  start: number,
  stride: number,
  factor: number,
  row: Float32Array,
): void {
  const weight = 1 / (factor * factor);
  let from = start;
  for (let x = 0; x < row.length; x++) {
    let sum = 0;
    for (const end = from + factor; from < end; from += 2) {
      sum +=
        table[data[from]!]! +
        table[data[from + 1]!]! +
        (table[data[from + stride]!]! + table[data[from + stride + 1]!]!);
    }
    row[x]! += sum * weight;
  }
}

/** The mean grey of each cell of `cells`, a box of whole cells within rows of `stride` samples. */
export function meanOfCells(
  data: SampleArray,
  stride: number,
  table: Float32Array,
  cells: Box,
  factor: number,
): Float32Array {
  const [width, height] = [cells.width / factor, cells.height / factor];
  const pixels = new Float32Array(width * height);
  for (let y = 0; y < height; y++) {
    const row = pixels.subarray(y * width, (y + 1) * width);
    const start = (cells.y + y * factor) * stride + cells.x;
    if (factor === 1) lookUpRow(data, table, start, row);
    else
      for (let line = 0; line < factor; line += 2) addRowPair(data, table, start + line * stride, stride, factor, row);
  }
  return pixels;
}

/** Reduces one channel of 8 or 16 bits, row by row from black at 0 to white at the top of the type. */
export function reduceSamples(data: SampleArray, source: Size, options: ReduceOptions = {}): GreyImage {
  const table = new Float32Array(2 ** (8 * data.BYTES_PER_ELEMENT));
  for (let sample = 0; sample < table.length; sample++) table[sample] = sample / (table.length - 1);
  const { width, height } = source;
  const factor = reductionFactor(source, options);
  const frame = wholeCells({ x: 0, y: 0, width, height }, factor);
  const pixels = meanOfCells(data, width, table, frame, factor);
  return { pixels, width: frame.width / factor, height: frame.height / factor, frame, source: { width, height } };
}
