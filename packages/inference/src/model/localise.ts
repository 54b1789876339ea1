import { enlargeGrid, heatMapOf, locate, PREPARED_SIDE, withinFrame } from '@hilum/core';
import type { Box, Finding } from '@hilum/core';
import { turnBox, turnGrid } from '../preprocess/orientation.ts';
import type { MemberReading } from './member.ts';

/** How the prepared image lies in the source image. */
export interface Placement {
  /** Of the prepared image, in source pixels. */
  frame: Box;
  /** Clockwise, that set the prepared image upright. */
  quarterTurns: number;
}

function hundredths(value: number): number {
  return Math.floor(value * 100) / 100;
}

/** One finding's class activation map, summed over the members that saw most of the image, laid back on the source. */
export function localise(
  readings: readonly MemberReading[],
  finding: number,
  { frame, quarterTurns }: Placement,
): Required<Pick<Finding, 'region' | 'peak' | 'heatMap'>> {
  const widest = Math.max(...readings.map(({ view }) => view.side));
  const members = readings.filter(({ view }) => view.side === widest);
  const side = Math.max(...members.map((member) => member.side));
  const sum = new Float32Array(side * side);
  for (const member of members) {
    const grid = { columns: member.side, rows: member.side, values: member.activation(finding) };
    enlargeGrid(grid, { width: side, height: side }).forEach((value, cell) => (sum[cell]! += value));
  }
  const back = 4 - quarterTurns;
  const { view } = members[0]!;
  const crop = turnBox({ x: view.x, y: view.y, width: widest, height: widest }, PREPARED_SIDE, back);
  const { x, y, width, height } = withinFrame(crop, { width: PREPARED_SIDE, height: PREPARED_SIDE }, frame);
  const heatMap = heatMapOf(
    { columns: side, rows: side, values: turnGrid(sum, back) },
    { x: hundredths(x), y: hundredths(y), width: hundredths(width), height: hundredths(height) },
  );
  return { ...locate(heatMap), heatMap };
}
