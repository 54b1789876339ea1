import type { Box, Size } from '@hilum/core';

/** A picture as a radiologist would see it, at a reduced size. */
export interface GreyImage extends Size {
  /** Row by row, from 0 (black) to 1 (white). */
  pixels: Float32Array;
  /** What `pixels` covers, in source pixels. */
  frame: Box;
  /** Columns and rows of the source. */
  source: Size;
}
