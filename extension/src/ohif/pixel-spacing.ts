import type { Instance } from './types.ts';

function isUsable(spacing: unknown): boolean {
  return Array.isArray(spacing) && spacing.length === 2 && spacing.every((value) => Number(value) > 0);
}

/** A spacing of 0\0, which real devices write, gives a black viewport. With none, OHIF measures in pixels. */
export function dropUnusableSpacing(instance: Instance): void {
  if (!isUsable(instance.PixelSpacing)) delete instance.PixelSpacing;
  if (!isUsable(instance.ImagerPixelSpacing)) delete instance.ImagerPixelSpacing;
}
