import { CROP_SIDE, mean, PREPARED_SIDE, TEMPLATE_SIDE, type Manifest, type Point } from '@hilum/core';

const MARGIN = PREPARED_SIDE - CROP_SIDE;
const CENTRE: Point = { x: MARGIN / 2, y: MARGIN / 2 };
const CELL = CROP_SIDE / TEMPLATE_SIDE;
const SEARCH_STEP = 2;

/** Gives the crop at any corner as template cells, from a summed-area table. */
function cellReader(pixels: Uint8Array): (corner: Point) => Float64Array {
  const stride = PREPARED_SIDE + 1;
  const sums = new Uint32Array(stride * stride);
  for (let y = 0; y < PREPARED_SIDE; y++) {
    for (let x = 0, row = 0; x < PREPARED_SIDE; x++) {
      row += pixels[y * PREPARED_SIDE + x]!;
      sums[(y + 1) * stride + x + 1] = sums[y * stride + x + 1]! + row;
    }
  }
  const cells = new Float64Array(TEMPLATE_SIDE ** 2);
  return ({ x, y }) => {
    for (let row = 0, i = 0; row < TEMPLATE_SIDE; row++) {
      for (let column = 0; column < TEMPLATE_SIDE; column++, i++) {
        const top = (y + row * CELL) * stride + x + column * CELL;
        const bottom = top + CELL * stride;
        cells[i] = (sums[bottom + CELL]! - sums[bottom]! - sums[top + CELL]! + sums[top]!) / CELL ** 2;
      }
    }
    return cells;
  };
}

/** The mean centre crop of prepared images. */
export function chestTemplate(images: Iterable<Uint8Array>): number[] {
  const sums = new Float64Array(TEMPLATE_SIDE ** 2);
  let count = 0;
  for (const pixels of images) {
    cellReader(pixels)(CENTRE).forEach((value, i) => (sums[i]! += value));
    count++;
  }
  return Array.from(sums, (sum) => Math.round(sum / Math.max(1, count)));
}

/** The corner of the crop that correlates best with the template (Giacomello et al., section V-A). */
export function matchTemplate(pixels: Uint8Array, template: readonly number[]): Point {
  const cellsAt = cellReader(pixels);
  const templateMean = mean(template);
  const correlation = (corner: Point): number => {
    const cells = cellsAt(corner);
    let sum = 0;
    let squares = 0;
    let product = 0;
    for (let i = 0; i < cells.length; i++) {
      sum += cells[i]!;
      squares += cells[i]! ** 2;
      product += cells[i]! * (template[i]! - templateMean);
    }
    return product / Math.sqrt(squares - sum ** 2 / cells.length);
  };
  let best = { corner: CENTRE, score: correlation(CENTRE) };
  for (let y = 0; y <= MARGIN; y += SEARCH_STEP) {
    for (let x = 0; x <= MARGIN; x += SEARCH_STEP) {
      const score = correlation({ x, y });
      if (score > best.score) best = { corner: { x, y }, score };
    }
  }
  return best.corner;
}

export function cropCorner(pixels: Uint8Array, crop: Manifest['crop']): Point {
  return crop.method === 'template' ? matchTemplate(pixels, crop.template) : CENTRE;
}

/** A square of a prepared image as a model's input: grey in [0, 1]. */
export function modelInput(pixels: Uint8Array, { x, y }: Point, side: number): Float32Array {
  const input = new Float32Array(side * side);
  for (let row = 0; row < side; row++) {
    const from = (y + row) * PREPARED_SIDE + x;
    for (let column = 0; column < side; column++) input[row * side + column] = pixels[from + column]! / 255;
  }
  return input;
}
