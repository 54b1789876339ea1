import { byImportance, enlargeGrid, findingLabel, REGION_LEVEL, RESEARCH_NOTICE, withinFrame } from '@hilum/core';
import { probabilityLabel, spreadLabel } from '@hilum/core';
import type { Analysis, Box, Finding, HeatMap, TriageRule } from '@hilum/core';
import { loadSharp, type GreyImage } from '@hilum/dicom';
import { OVERLAY_SOFTWARE } from '../input/picture.ts';
import { Canvas, type Colour } from './canvas.ts';

/** A strip of an image must not make a picture of any height. */
const TALLEST = 2;
const HEAT_OPACITY = 0.4;
const WHITE: Colour = [255, 255, 255];
const GREY: Colour = [170, 170, 170];
const BLACK: Colour = [0, 0, 0];
/** Okabe and Ito's colours, which colour-blind readers can tell apart. Findings past the last are listed only. */
const COLOURS: Colour[] = [
  [230, 159, 0],
  [86, 180, 233],
  [204, 121, 167],
  [0, 158, 115],
  [240, 228, 66],
];

function summary({ name, probability, std, call }: Finding): string {
  return `${findingLabel(name)} ${probabilityLabel(probability)} ${spreadLabel(std)}, ${call}`;
}

function paintHeat(canvas: Canvas, heatMap: HeatMap, box: Box, colour: Colour): void {
  const heat = enlargeGrid(heatMap, box);
  const floor = (255 * REGION_LEVEL) / 2;
  for (let i = 0; i < heat.length; i++) {
    if (heat[i]! <= floor) continue;
    const opacity = HEAT_OPACITY * Math.min(1, (heat[i]! - floor) / (255 - floor));
    canvas.blend(box.x + (i % box.width), box.y + Math.floor(i / box.width), colour, opacity);
  }
}

/** The image as it lies, with the first finding's heat map, each flagged finding's region, and a legend below. */
export async function renderOverlay(
  image: GreyImage,
  analysis: Analysis,
  rules: readonly TriageRule[],
  width: number,
): Promise<Canvas> {
  const { frame } = image;
  const size = { width, height: Math.round(width * Math.min(TALLEST, frame.height / frame.width)) };
  const placed = (box: Box): Box => {
    const exact = withinFrame({ ...box, x: box.x - frame.x, y: box.y - frame.y }, frame, { x: 0, y: 0, ...size });
    return {
      x: Math.round(exact.x),
      y: Math.round(exact.y),
      width: Math.round(exact.width),
      height: Math.round(exact.height),
    };
  };
  const flagged = byImportance(analysis.findings, rules).filter(({ call }) => call !== 'absent');
  const font = Math.round(width / 50);
  const line = Math.round(1.5 * font);
  const legendRows = Math.ceil(flagged.length / 2);
  const canvas = new Canvas(width, size.height + line * (legendRows + 3) + font);
  canvas.showGrey(image, size.height);

  const heatMap = flagged[0]?.heatMap;
  if (heatMap) paintHeat(canvas, heatMap, placed(heatMap.frame), COLOURS[0]!);
  for (const [i, colour] of COLOURS.entries()) {
    const { region, call } = flagged[i] ?? {};
    if (!region) continue;
    const box = placed(region);
    const corner = { x: box.x + 5 + font * i, y: box.y + 3 };
    canvas.outline(box, colour, call === 'uncertain');
    await canvas.write(`${i + 1}`, { x: corner.x + 1, y: corner.y + 1 }, font, BLACK);
    await canvas.write(`${i + 1}`, corner, font, colour);
  }

  const write = (text: string, row: number, colour: Colour, column = 0): Promise<void> =>
    canvas.write(text, { x: font + (column * width) / 2, y: size.height + (font >> 1) + line * row }, font, colour);
  const doubt = analysis.unfamiliar ? ', unfamiliar image' : analysis.uncertain ? ', uncertain' : '';
  await write(`Hilum: ${analysis.priority}${doubt}${flagged.length > 0 ? '' : ', nothing flagged'}`, 0, WHITE);
  for (const [i, finding] of flagged.entries()) {
    await write(`${i + 1}  ${summary(finding)}`, 1 + (i % legendRows), COLOURS[i] ?? GREY, Math.floor(i / legendRows));
  }
  await write(RESEARCH_NOTICE, legendRows + 1, GREY);
  await write(`Pack ${analysis.pack.name} ${analysis.pack.version}`, legendRows + 2, GREY);
  return canvas;
}

export async function pngOf({ width, height, pixels }: Canvas): Promise<Uint8Array> {
  const sharp = await loadSharp();
  return sharp(pixels, { raw: { width, height, channels: 3 } })
    .withExif({ IFD0: { Software: OVERLAY_SOFTWARE } })
    .png({ compressionLevel: 3 })
    .toBuffer();
}
