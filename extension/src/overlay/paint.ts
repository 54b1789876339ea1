import { probabilityLabel, type Finding, type Size } from '@hilum/core';
import { callLabel } from '../ui/format.ts';
import { shapeOf, type Shape } from './shape.ts';

type Colour = readonly [number, number, number];

/** From the edge of the map to its peak. The outline's colours are those of the panel. */
const PALETTES = {
  present: { outline: '#ffb347', edge: [255, 200, 60], peak: [255, 80, 20] },
  uncertain: { outline: '#cdb4ff', edge: [170, 160, 255], peak: [170, 80, 255] },
} as const satisfies Record<string, { outline: string; edge: Colour; peak: Colour }>;

const LABEL = { height: 20, padding: 6, gap: 5 };

const paletteOf = ({ call }: Finding): (typeof PALETTES)[keyof typeof PALETTES] =>
  PALETTES[call === 'uncertain' ? 'uncertain' : 'present'];

interface Artwork {
  rings: Shape['rings'];
  picture?: HTMLCanvasElement;
}

const artworks = new WeakMap<Finding, Artwork>();

function pictureOf(
  { width, height, values }: NonNullable<Shape['heat']>,
  edge: Colour,
  peak: Colour,
): HTMLCanvasElement {
  const image = new ImageData(width, height);
  values.forEach((heat, at) => {
    for (let channel = 0; channel < 3; channel++) {
      image.data[4 * at + channel] = edge[channel]! + heat * (peak[channel]! - edge[channel]!);
    }
    image.data[4 * at + 3] = 255 * heat;
  });
  const picture = Object.assign(document.createElement('canvas'), { width, height });
  picture.getContext('2d')!.putImageData(image, 0, 0);
  return picture;
}

function artworkOf(finding: Finding): Artwork {
  let artwork = artworks.get(finding);
  if (!artwork) {
    const { rings, heat } = shapeOf(finding);
    const { edge, peak } = paletteOf(finding);
    artwork = { rings, picture: heat && pictureOf(heat, edge, peak) };
    artworks.set(finding, artwork);
  }
  return artwork;
}

export function captionOf(finding: Finding): string {
  return `${callLabel(finding)}${finding.call === 'uncertain' ? ' Uncertain,' : ''} ${probabilityLabel(finding.probability)}`;
}

/** Upright, above the highest point of the outline that is in view. */
function paintLabel(context: CanvasRenderingContext2D, finding: Finding, outline: DOMPoint[], view: Size): void {
  const inView = outline.filter(({ x, y }) => x >= 0 && y >= 0 && x <= view.width && y <= view.height);
  const top = inView.reduce(
    (highest, point) => (point.y < highest.y ? point : highest),
    inView[0] ?? new DOMPoint(view.width / 2, 0),
  );
  const caption = captionOf(finding);
  context.font = '500 12px Inter, sans-serif';
  const width = context.measureText(caption).width + 2 * LABEL.padding;
  const x = Math.max(0, Math.min(view.width - width, top.x - width / 2));
  const y = Math.max(LABEL.gap, top.y - LABEL.height - LABEL.gap);
  context.fillStyle = 'rgb(0 0 0 / 75%)';
  context.beginPath();
  context.roundRect(x, y, width, LABEL.height, 4);
  context.fill();
  context.fillStyle = paletteOf(finding).outline;
  context.textBaseline = 'middle';
  context.fillText(caption, x + LABEL.padding, y + LABEL.height / 2 + 0.5);
}

export interface Scene {
  finding: Finding;
  /** From source pixels to the viewport's CSS pixels. */
  toView: DOMMatrix;
  view: Size;
  opacity: number;
}

/** Paints on a context whose units are CSS pixels, so that lines and text keep their size at any zoom. */
export function paint(context: CanvasRenderingContext2D, { finding, toView, view, opacity }: Scene): void {
  const { rings, picture } = artworkOf(finding);
  if (picture && finding.heatMap) {
    const { x, y, width, height } = finding.heatMap.frame;
    context.save();
    context.transform(toView.a, toView.b, toView.c, toView.d, toView.e, toView.f);
    context.globalAlpha = opacity;
    context.drawImage(picture, x, y, width, height);
    context.restore();
  }

  const outlines = rings.map((ring) => ring.map((point) => toView.transformPoint(point)));
  context.beginPath();
  for (const outline of outlines) {
    outline.forEach(({ x, y }, at) => (at === 0 ? context.moveTo(x, y) : context.lineTo(x, y)));
    context.closePath();
  }
  context.lineJoin = 'round';
  context.setLineDash(finding.call === 'uncertain' ? [7, 6] : []);
  for (const [lineWidth, strokeStyle] of [
    [3.5, 'rgb(0 0 0 / 55%)'],
    [1.5, paletteOf(finding).outline],
  ] as const) {
    Object.assign(context, { lineWidth, strokeStyle }).stroke();
  }
  if (outlines.length > 0) paintLabel(context, finding, outlines.flat(), view);
}
