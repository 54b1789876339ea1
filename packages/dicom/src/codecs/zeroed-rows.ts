import type { SampleArray, Samples } from './samples.ts';

/** The share of the rows that must be lost for it to matter. */
const MIN_LOST_SHARE = 0.02;
const MIN_GAP = 16;
const ROWS_ABOVE = 8;
/** Lossy coding leaves values under this in a black border. */
const FAINT = 8;

function reachOf(row: SampleArray): number {
  return row.findLastIndex(Boolean) + 1;
}

function sumOf(row: SampleArray): number {
  return [...row].reduce((sum, value) => sum + value, 0);
}

/** A border starts with a row, and a slanted or round one takes a little more of each. */
function breaksOff(last: SampleArray, above: SampleArray, higher: SampleArray): boolean {
  const reach = reachOf(last);
  const gap = reachOf(above) - reach;
  if (gap < MIN_GAP || Math.abs(reachOf(higher) - reachOf(above)) > gap / 4) return false;
  const expected = sumOf(above.subarray(0, reach));
  const isPicture = above.filter((value) => value > FAINT).length > above.length / 2;
  return isPicture && Math.abs(sumOf(last) - expected) <= 0.1 * expected;
}

/** An interrupted copy can leave a file of the right length with zeros for a part. They start in the midst of a row. */
export function hasZeroedRows({ data, height }: Samples): boolean {
  const stride = data.length / height;
  const rowAt = (y: number): SampleArray => data.subarray(y * stride, (y + 1) * stride);
  const least = Math.ceil(MIN_LOST_SHARE * height);
  for (let y = ROWS_ABOVE, zeroed = 0; y < height; y++) {
    zeroed = data[y * stride + (stride >> 1)] || rowAt(y).some(Boolean) ? 0 : zeroed + 1;
    const last = y - zeroed;
    if (zeroed === least && last >= ROWS_ABOVE && breaksOff(rowAt(last), rowAt(last - 1), rowAt(last - ROWS_ABOVE))) {
      return true;
    }
  }
  return false;
}
