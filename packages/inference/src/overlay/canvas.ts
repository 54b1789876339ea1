import type { Box, Point, Size } from '@hilum/core';
import { loadSharp, type GreyImage } from '@hilum/dicom';

export type Colour = readonly [number, number, number];

interface Lettering extends Size {
  /** Coverage from 0 to 255, row by row. */
  ink: Uint8Array;
}

const DASH = 9;
const MAX_WORD_LENGTH = 64;

/** Laying out text costs more than all the rest of a picture, and the words are few: a pack's names, and numbers. */
const letterings = new Map<string, Lettering>();

async function letter(word: string, size: number): Promise<Lettering> {
  const text = word.replace(/\p{Cc}/gu, ' ').replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
  const [room, height] = [size * (word.length + 1), Math.ceil(1.4 * size)];
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${room}" height="${height}"><text y="${size}" font-family="sans-serif" font-size="${size}">${text}</text></svg>`;
  const sharp = await loadSharp();
  const wide = await sharp(Buffer.from(svg)).extractChannel('alpha').raw().toBuffer();
  const width = wide.reduce((widest, ink, at) => (ink > 0 ? Math.max(widest, (at % room) + 1) : widest), 0);
  const ink = new Uint8Array(width * height).map((_, at) => wide[Math.floor(at / width) * room + (at % width)]!);
  return { width, height, ink };
}

/** Where the middle of a pixel lies among the source's pixels. */
function sourcePlace(index: number, length: number, sourceLength: number): number {
  return Math.min(sourceLength - 1, Math.max(0, ((index + 0.5) * sourceLength) / length - 0.5));
}

/** An RGB picture to draw on. Whatever falls outside it is cut off. */
export class Canvas {
  readonly pixels: Uint8Array;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.pixels = new Uint8Array(3 * width * height);
  }

  /** Fills `rows` rows from the top. Bilinear sampling is enough, as an image is decoded near the size that it is shown at. */
  showGrey({ width, height, pixels: grey }: GreyImage, rows: number): void {
    const { pixels } = this;
    const places = Float32Array.from({ length: this.width }, (_, x) => sourcePlace(x, this.width, width));
    const line = new Float32Array(width + 1);
    for (let y = 0, at = 0; y < rows; y++) {
      const place = sourcePlace(y, rows, height);
      const [above, below, share] = [width * Math.floor(place), width * Math.ceil(place), place % 1];
      for (let x = 0; x < width; x++)
        line[x] = 255 * (grey[above + x]! + share * (grey[below + x]! - grey[above + x]!));
      for (let x = 0; x < places.length; x++, at += 3) {
        const left = places[x]! | 0;
        const value = line[left]! + (places[x]! - left) * (line[left + 1]! - line[left]!);
        pixels[at] = pixels[at + 1] = pixels[at + 2] = (value + 0.5) | 0;
      }
    }
  }

  blend(x: number, y: number, colour: Colour, opacity: number): void {
    if (opacity <= 0 || x < 0 || y < 0 || x >= this.width || y >= this.height) return;
    const at = 3 * (y * this.width + x);
    const { pixels } = this;
    pixels[at]! += opacity * (colour[0] - pixels[at]!);
    pixels[at + 1]! += opacity * (colour[1] - pixels[at + 1]!);
    pixels[at + 2]! += opacity * (colour[2] - pixels[at + 2]!);
  }

  /** Two pixels thick, inside a box of whole pixels. */
  outline({ x, y, width, height }: Box, colour: Colour, dashed: boolean): void {
    for (let along = 0; along < Math.max(width, height); along++) {
      if (dashed && along % (2 * DASH) >= DASH) continue;
      if (along < width) for (const row of [0, 1, height - 2, height - 1]) this.blend(x + along, y + row, colour, 1);
      if (along < height)
        for (const column of [0, 1, width - 2, width - 1]) this.blend(x + column, y + along, colour, 1);
    }
  }

  /** One line, from its top left corner. */
  async write(text: string, { x, y }: Point, size: number, colour: Colour): Promise<void> {
    let left = x;
    for (const word of text.split(' ').map((whole) => whole.slice(0, MAX_WORD_LENGTH))) {
      const key = `${size} ${word}`;
      const lettering = letterings.get(key) ?? (await letter(word, size));
      letterings.set(key, lettering);
      const { width, ink } = lettering;
      for (let at = 0; at < ink.length; at++) {
        if (ink[at]) this.blend(left + (at % width), y + Math.floor(at / width), colour, ink[at]! / 255);
      }
      left += width + Math.round(size / 3);
    }
  }
}
