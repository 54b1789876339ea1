import type { Analysis, Box } from '@hilum/core';
import { negativeOf } from './contrast.ts';

export type Correction = NonNullable<Analysis['correction']>;

/** A square grid, turned clockwise. */
export function turnGrid<T extends Uint8Array | Float32Array>(grid: T, quarterTurns: number): T {
  if (quarterTurns % 4 === 0) return grid;
  const side = Math.sqrt(grid.length);
  const turned = grid.slice() as T;
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++) turned[x * side + side - 1 - y] = grid[y * side + x]!;
  }
  return turnGrid(turned, quarterTurns - 1);
}

/** Where a box inside a square lies once the square is turned clockwise. */
export function turnBox(box: Box, side: number, quarterTurns: number): Box {
  if (quarterTurns % 4 === 0) return box;
  const turned = { x: side - box.y - box.height, y: box.x, width: box.height, height: box.width };
  return turnBox(turned, side, quarterTurns - 1);
}

export function corrected(pixels: Uint8Array, { quarterTurns, inverted }: Correction): Uint8Array {
  const turned = turnGrid(pixels, quarterTurns);
  return inverted ? negativeOf(turned) : turned;
}
