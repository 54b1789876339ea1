import { byImportance, enlargeGrid, findingLabel, REGION_LEVEL, withinFrame } from '@hilum/core';
import type { Analysis, Box, Finding, Size, TriageRule } from '@hilum/core';
import { loadSharp, type GreyImage } from '@hilum/dicom';
import { OVERLAY_SOFTWARE } from '../input/picture.ts';

export interface Picture extends Size {
  /** Red, green and blue for each pixel, row by row. */
  pixels: Uint8Array;
}

const WIDTH = 1024;
/** A strip of an image must not make a picture of any height. */
const MAX_HEIGHT = 2048;
const LINE = 30;
const HEAT_OPACITY = 0.4;
/** Okabe and Ito's colours, which colour-blind readers can tell apart. Findings past the last are listed only. */
const COLOURS = ['#e69f00', '#56b4e9', '#cc79a7', '#009e73', '#f0e442'];

const sharp = await loadSharp();

function escaped(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ').replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function text(x: number, y: number, colour: string, content: string): string {
  return `<text x="${x}" y="${y}" fill="${colour}" stroke="black" stroke-width="3" paint-order="stroke">${escaped(content)}</text>`;
}

function outline({ x, y, width, height }: Box, colour: string, dashed: boolean): string {
  const dashes = dashed ? 'stroke-dasharray="10 8"' : '';
  return `<rect x="${x}" y="${y}" width="${width}" height="${height}" fill="none" stroke="${colour}" stroke-width="2.5" ${dashes}/>`;
}

function summary({ name, probability, std, call }: Finding): string {
  return `${findingLabel(name)} ${Math.round(100 * probability)}% ± ${Math.round(100 * std)}, ${call}`;
}

function paintHeat(picture: Picture, heatMap: NonNullable<Finding['heatMap']>, box: Box, colour: string): void {
  const [left, top] = [Math.max(0, Math.ceil(box.x)), Math.max(0, Math.ceil(box.y))];
  const width = Math.min(picture.width - left, Math.floor(box.width));
  const height = Math.min(picture.height - top, Math.floor(box.height));
  const heat = enlargeGrid(heatMap, { width, height });
  const rgb = Buffer.from(colour.slice(1), 'hex');
  const floor = (255 * REGION_LEVEL) / 2;
  for (let i = 0; i < heat.length; i++) {
    const opacity = HEAT_OPACITY * Math.min(1, (heat[i]! - floor) / (255 - floor));
    if (opacity <= 0) continue;
    const at = 3 * ((top + Math.floor(i / width)) * picture.width + left + (i % width));
    for (let c = 0; c < 3; c++) picture.pixels[at + c]! += opacity * (rgb[c]! - picture.pixels[at + c]!);
  }
}

/** The image as it lies, with the first finding's heat map, each flagged finding's region, and a legend below. */
export async function renderOverlay(
  image: GreyImage,
  analysis: Analysis,
  rules: readonly TriageRule[],
): Promise<Picture> {
  const { frame } = image;
  const size = { width: WIDTH, height: Math.min(MAX_HEIGHT, Math.round((WIDTH * frame.height) / frame.width)) };
  const placed = (box: Box): Box =>
    withinFrame({ ...box, x: box.x - frame.x, y: box.y - frame.y }, frame, { x: 0, y: 0, ...size });
  const flagged = byImportance(analysis.findings, rules).filter(({ call }) => call !== 'absent');

  const grey = new Uint8ClampedArray(image.pixels.length);
  for (let i = 0; i < grey.length; i++) grey[i] = 255 * image.pixels[i]!;
  const pixels = await sharp(grey, { raw: { width: image.width, height: image.height, channels: 1 } })
    .resize({ ...size, fit: 'fill' })
    .toColourspace('srgb')
    .raw()
    .toBuffer();
  const heatMap = flagged[0]?.heatMap;
  if (heatMap) paintHeat({ ...size, pixels }, heatMap, placed(heatMap.frame), COLOURS[0]!);

  const shapes = flagged.slice(0, COLOURS.length).flatMap(({ region, call }, i) => {
    if (!region) return [];
    const box = placed(region);
    return [
      outline(box, COLOURS[i]!, call === 'uncertain'),
      text(box.x + 6 + 16 * i, box.y + 22, COLOURS[i]!, `${i + 1}`),
    ];
  });
  const doubt = analysis.unfamiliar ? ', unfamiliar image' : analysis.uncertain ? ', uncertain' : '';
  const legendRows = Math.ceil(flagged.length / 2);
  const lineAt = (row: number): number => size.height + LINE * (row + 1);
  const legend = [
    text(
      16,
      lineAt(0),
      'white',
      `Hilum: ${analysis.priority}${doubt}${flagged.length ? '' : '. Nothing flagged, which does not mean normal.'}`,
    ),
    ...flagged.map((finding, i) =>
      text(
        16 + (WIDTH / 2) * Math.floor(i / legendRows),
        lineAt(1 + (i % legendRows)),
        COLOURS[i] ?? '#bbb',
        `${i + 1}  ${summary(finding)}`,
      ),
    ),
    text(
      16,
      lineAt(1 + legendRows),
      '#999',
      `Research software, not a cleared medical device. Pack ${analysis.pack.name} ${analysis.pack.version}`,
    ),
  ];
  const height = lineAt(1 + legendRows) + LINE / 2;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="19">${[...shapes, ...legend].join('')}</svg>`;
  const composed = await sharp(pixels, { raw: { ...size, channels: 3 } })
    .extend({ bottom: height - size.height, background: 'black' })
    .composite([{ input: Buffer.from(svg) }])
    .removeAlpha()
    .raw()
    .toBuffer();
  return { width: WIDTH, height, pixels: composed };
}

export function pngOf({ width, height, pixels }: Picture): Promise<Uint8Array> {
  return sharp(pixels, { raw: { width, height, channels: 3 } })
    .withExif({ IFD0: { Software: OVERLAY_SOFTWARE } })
    .png({ compressionLevel: 3 })
    .toBuffer();
}
