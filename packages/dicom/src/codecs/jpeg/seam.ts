import type { SampleArray } from '../samples.ts';
import type { Frame } from './segments.ts';

const BLOCK = 8;
const PROBES = 32;
/** Of the spread of the greys along the seam. */
const MIN_JUMP = 0.15;
/** How many times the jump, and the greys on either side, must outdo its scatter and the steps beside it. */
const CLEARLY = 6;

interface Quartiles {
  median: number;
  /** The range of the middle half. */
  spread: number;
}

function quartiles(values: Float32Array): Quartiles {
  const sorted = values.slice().sort();
  return { median: sorted[PROBES / 2]!, spread: sorted[(3 * PROBES) / 4]! - sorted[PROBES / 4]! };
}

/**
 * Each block's mean is coded as a difference from the last one's (ITU-T T.81 F.1.1.5.1), so one changed byte can shift the
 * grey of all that follows and leave a valid stream. The same anatomy then runs on both sides of a row of blocks, a
 * constant apart. A border or a banner is flat on one side, and a collimator's edge is spread over more rows.
 */
export function hasSeam(data: SampleArray, { width, height, channels }: Frame): boolean {
  const run = Math.floor(width / PROBES);
  const meansOf = (y: number): Float32Array => {
    const means = new Float32Array(PROBES);
    for (let probe = 0, at = y * width * channels; probe < PROBES; probe++) {
      let sum = 0;
      for (let count = 0; count < run; count++, at += channels) sum += data[at]!;
      means[probe] = sum / run;
    }
    return means;
  };
  const stepsAt = (y: number): Float32Array => {
    const above = meansOf(y - 1);
    return meansOf(y).map((grey, probe) => grey - above[probe]!);
  };
  // The seam runs along one edge from the damaged block on, and along the next edge up to it.
  const jumpAt = (y: number): Quartiles => {
    const next = stepsAt(y + BLOCK);
    return quartiles(stepsAt(y).map((step, probe) => step + next[probe]!));
  };
  for (let y = BLOCK; run > 0 && y + BLOCK + 1 < height; y += BLOCK) {
    const { median, spread } = jumpAt(y);
    const [jump, scatter] = [Math.abs(median), CLEARLY * (spread + 0.5)];
    if (jump <= scatter) continue;
    const sides = [y - 1, y + BLOCK].map((row) => quartiles(meansOf(row)).spread);
    const beside = Math.abs(jumpAt(y - 1).median) + Math.abs(jumpAt(y + 1).median);
    if (Math.min(...sides) > scatter && jump > Math.max(MIN_JUMP * Math.max(...sides), CLEARLY * beside)) return true;
  }
  return false;
}
