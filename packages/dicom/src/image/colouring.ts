import { mean } from '@hilum/core';
import type { Samples } from '../codecs/samples.ts';

/** A pixel is coloured when its channels differ by this much of the range. */
const MIN_CHROMA = 0.12;
/** Coloured annotations may cover this much of a grey radiograph. */
const MAX_COLOURED_SHARE = 0.1;
/** Less of a tinted one, since a heat map that is laid over a whole chest tints all but its peak. */
const MAX_OFF_TINT_SHARE = 0.02;
/** Blue film and sepia stay under this chroma. False colour does not. */
const MAX_TINT = 0.42;
const TINT_LEVELS = 32;
/** What JPEG makes of one flat colour. */
const FLAT = 0.02;
const PROBES = 4096;
/** Steps of the golden ratio spread the probes evenly, and never line them up in columns. */
const PROBE_STEP = (Math.sqrt(5) - 1) / 2;

type Pixels = Pick<Samples, 'data' | 'colour'>;

/** Red, green and blue, from 0 to 1. */
type Probe = number[];

function probeAt({ data, colour }: Pixels, index: number, range: number): Probe {
  const [a, b, c] = [data[index]! / range, data[index + 1]! / range, data[index + 2]! / range];
  if (colour !== 'ybr') return [a, b, c];
  // PS3.3 C.7.6.3.1.2, solved for red, green and blue.
  const [blue, red] = [b - 0.5, c - 0.5];
  return [a + 1.402 * red, a - 0.344 * blue - 0.714 * red, a + 1.772 * blue];
}

function chromaOf(probe: Probe): number {
  return Math.max(...probe) - Math.min(...probe);
}

function minus(probe: Probe, other: Probe): Probe {
  return probe.map((value, channel) => value - other[channel]!);
}

/** A tint gives all pixels of one brightness one colour, and so leaves the picture as it was. */
function countOffTint(probes: Probe[]): number {
  const levels: Probe[][] = [];
  for (const probe of probes) (levels[Math.max(0, Math.floor(TINT_LEVELS * mean(probe)))] ??= []).push(probe);
  return levels.flatMap((level) => {
    const tint = [0, 1, 2].map((channel) => mean(level.map((probe) => probe[channel]!)));
    return chromaOf(tint) > MAX_TINT ? level : level.filter((probe) => chromaOf(minus(probe, tint)) > MIN_CHROMA);
  }).length;
}

/** Whether there is more colour than a tint, a frame or a few marks would bring. */
export function isInColour(pixels: Pixels, bits: number): boolean {
  const count = pixels.data.length / 3;
  const at = (pixel: number): Probe => probeAt(pixels, 3 * pixel, 2 ** bits);
  const all = Array.from({ length: PROBES }, (_, probe) => at(Math.floor(count * ((probe * PROBE_STEP) % 1))));
  // A frame, or a bar along any side, has the colour of the first pixel or the last.
  const frames = [at(0), at(count - 1)];
  const probes = all.filter((probe) => frames.every((frame) => Math.hypot(...minus(probe, frame)) > FLAT));
  const coloured = probes.filter((probe) => chromaOf(probe) > MIN_CHROMA).length;
  return coloured > MAX_COLOURED_SHARE * PROBES && countOffTint(probes) > MAX_OFF_TINT_SHARE * PROBES;
}
