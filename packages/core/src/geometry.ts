import * as z from 'zod';

export const pointSchema = z.object({ x: z.number(), y: z.number() });
export const sizeSchema = z.object({ width: z.number(), height: z.number() });
export const boxSchema = z.object({ ...pointSchema.shape, ...sizeSchema.shape });

/** As in DICOM's SCOORD, (0, 0) is the top left corner of the first pixel and (columns, rows) the far corner. */
export type Point = z.infer<typeof pointSchema>;
export type Size = z.infer<typeof sizeSchema>;
export type Box = z.infer<typeof boxSchema>;

export function contains(box: Box, { x, y }: Point): boolean {
  return x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;
}

/** From a box on a grid of the given size to the coordinates of the frame that the grid covers. */
export function withinFrame(box: Box, grid: Size, frame: Box): Box {
  const across = frame.width / grid.width;
  const down = frame.height / grid.height;
  return {
    x: frame.x + box.x * across,
    y: frame.y + box.y * down,
    width: box.width * across,
    height: box.height * down,
  };
}

/** Keys' cubic convolution kernel, with a = −0.5. */
export function cubicWeight(distance: number): number {
  const x = Math.abs(distance);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}
