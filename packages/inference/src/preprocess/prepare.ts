import { PREPARED_SIDE, Refusal, withinFrame, type Box, type Size } from '@hilum/core';
import { bySize, type GreyImage } from '@hilum/dicom';
import { contrastOf, insideBorders } from './borders.ts';
import { stretchContrast } from './contrast.ts';
import { resample } from './resample.ts';

/** The one form in which models, and the trainer, see an image. */
export interface PreparedImage {
  /** 256 × 256, row by row. */
  pixels: Uint8Array;
  /** What `pixels` covers, in source pixels. */
  frame: Box;
  source: Size;
}

/** Well under one step of 8 bits stored in 16. */
const MIN_CONTRAST = 1e-5;
/** White noise gives 1, a chest about 0.15. */
const MAX_ROUGHNESS = 0.7;

/** How much near pixels differ, as a share of how much far ones do. */
function roughnessOf(pixels: Uint8Array): number {
  const nearby = 3 * PREPARED_SIDE + 3;
  const faraway = 61 * PREPARED_SIDE + 67;
  let near = 0;
  let far = 0;
  for (let i = 0; i < pixels.length - faraway; i += 7) {
    near += Math.abs(pixels[i]! - pixels[i + nearby]!);
    far += Math.abs(pixels[i]! - pixels[i + faraway]!);
  }
  return near / far;
}

export function prepare(image: GreyImage): PreparedImage {
  const { source } = image;
  const small = bySize(image.width, image.height);
  if (small) throw new Refusal(small.code, small.message);
  const box = insideBorders(image);
  if (contrastOf(image, box) < MIN_CONTRAST) throw new Refusal('blank-image', 'The picture is blank.');
  const pixels = stretchContrast(resample(image, box, PREPARED_SIDE));
  if (roughnessOf(pixels) > MAX_ROUGHNESS) throw new Refusal('noise-image', 'The picture holds noise and no anatomy.');
  return { pixels, frame: withinFrame(box, image, image.frame), source };
}
