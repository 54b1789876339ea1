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
