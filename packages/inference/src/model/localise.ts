import { CROP_SIDE, enlargeGrid, heatMapOf, locate, PREPARED_SIDE, withinFrame } from '@hilum/core';
import type { Box, Finding, Point } from '@hilum/core';
import { turnBox, turnGrid } from '../preprocess/orientation.ts';
import type { MemberReading } from './member.ts';

/** How the crop that the CNNs read lies in the source image. */
export interface Placement {
  /** Of the prepared image, in source pixels. */
  frame: Box;
  /** Clockwise, that set the prepared image upright. */
  quarterTurns: number;
  /** Of the crop, in the upright prepared image. */
  corner: Point;
}

function hundredths(value: number): number {
  return Math.floor(value * 100) / 100;
}

/** The members' summed class activation map for one finding, laid back on the source image. */
export function localise(
  members: readonly MemberReading[],
  finding: number,
  { frame, quarterTurns, corner }: Placement,
): Required<Pick<Finding, 'region' | 'peak' | 'heatMap'>> {
  const side = Math.max(...members.map((member) => member.side));
  const sum = new Float32Array(side * side);
  for (const member of members) {
    const grid = { columns: member.side, rows: member.side, values: member.activation(finding) };
    enlargeGrid(grid, { width: side, height: side }).forEach((value, cell) => (sum[cell]! += value));
  }
  const back = 4 - quarterTurns;
  const crop = turnBox({ ...corner, width: CROP_SIDE, height: CROP_SIDE }, PREPARED_SIDE, back);
  const { x, y, width, height } = withinFrame(crop, { width: PREPARED_SIDE, height: PREPARED_SIDE }, frame);
  const heatMap = heatMapOf(
    { columns: side, rows: side, values: turnGrid(sum, back) },
    { x: hundredths(x), y: hundredths(y), width: hundredths(width), height: hundredths(height) },
  );
  return { ...locate(heatMap), heatMap };
}
