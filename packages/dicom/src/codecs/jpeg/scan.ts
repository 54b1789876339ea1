import { corruptPixels, cutPixels } from '../samples.ts';
import { MARKERS, segmentsFrom, wordAt } from './segments.ts';

/** By the next 16 bits of a scan: the symbol that they start with, shifted left by 8, plus its code's length. */
export type HuffmanTable = Uint16Array;

/** Zeros after the coded data. They hold the longest row, so a scan's end need be checked only once a row. */
const SLACK_BYTES = 2 ** 20;

export interface Scan {
  components: { id: number; table: HuffmanTable }[];
  predictor: number;
  pointTransform: number;
  /** In MCUs; 0 for none. */
  restartInterval: number;
  /** The coded data, freed of stuffing and restart markers. */
  data: DataView;
  /** Where each restart interval ends in `data`, in bytes. */
  intervalEnds: number[];
}

/** ITU-T T.81 annex C. A pattern that starts no code has the entry 0. */
function huffmanTable(definition: Uint8Array | undefined): HuffmanTable {
  if (!definition) throw corruptPixels('a Huffman table is missing');
  const table = new Uint16Array(2 ** 16);
  let pattern = 0;
  let symbol = 16;
  for (let length = 1; length <= 16; length++) {
    for (let count = definition[length - 1] ?? 0; count > 0; count--) {
      const next = pattern + 2 ** (16 - length);
      if (next > table.length || symbol >= definition.length) throw corruptPixels('a Huffman table is impossible');
      table.fill((definition[symbol++]! << 8) | length, pattern, next);
      pattern = next;
    }
  }
  return table;
}

function readHuffmanDefinitions(body: Uint8Array, into: Map<number, Uint8Array>): void {
  for (let offset = 0; offset < body.length;) {
    const end = offset + 17 + body.subarray(offset + 1, offset + 17).reduce((sum, count) => sum + count, 0);
    into.set(body[offset]!, body.subarray(offset + 1, end));
    offset = end;
  }
}

function unstuffed(stream: Uint8Array, start: number): Pick<Scan, 'data' | 'intervalEnds'> & { end: number } {
  const data = new Uint8Array(stream.length - start + SLACK_BYTES);
  data.set(stream.subarray(start));
  const searchable = Buffer.from(data.buffer);
  const intervalEnds: number[] = [];
  let [from, to] = [0, 0];
  for (;;) {
    let next = searchable.indexOf(0xff, from);
    if (next < 0) throw cutPixels();
    data.copyWithin(to, from, next);
    to += next - from;
    while (data[next + 1] === 0xff) next++;
    const marker = data[next + 1]!;
    from = next + 2;
    if (marker === 0) data[to++] = 0xff;
    else if (marker === 0xd0 + (intervalEnds.length % 8)) intervalEnds.push(to);
    else {
      data.fill(0, to, next + 2);
      return { data: new DataView(data.buffer), intervalEnds: [...intervalEnds, to], end: start + next };
    }
  }
}

/** The scans of a lossless image, for as long as the caller asks for more. */
export function* scansOf(stream: Uint8Array): Generator<Scan, never> {
  const definitions = new Map<number, Uint8Array>();
  let restartInterval = 0;
  for (let offset = 2; ;) {
    for (const { marker, body, end } of segmentsFrom(stream, offset)) {
      if (marker === MARKERS.huffmanTables) readHuffmanDefinitions(body, definitions);
      if (marker === MARKERS.restartInterval) restartInterval = wordAt(body, 0);
      if (marker !== MARKERS.scan) continue;
      const count = body[0] ?? 0;
      if (count < 1 || count > 4 || body.length !== 4 + 2 * count) throw corruptPixels('a scan header is impossible');
      const components = Array.from({ length: count }, (_, index) => ({
        id: body[1 + 2 * index]!,
        table: huffmanTable(definitions.get(body[2 + 2 * index]! >> 4)),
      }));
      const coded = unstuffed(stream, end);
      offset = coded.end;
      const [predictor, pointTransform] = [body.at(-3)!, body.at(-1)! & 15];
      yield { components, predictor, pointTransform, restartInterval, ...coded };
    }
  }
}

/** The 25 or more bits from `position`, in the high end of a word. */
export function bitsAt(data: DataView, position: number): number {
  return data.getInt32(position >>> 3) << (position & 7);
}

/** T.81 F.2.2.1: the number in the top `size` bits, of which a leading 0 marks a negative one. */
export function signedValue(bits: number, size: number): number {
  return ((bits >>> 1) >>> (31 - size)) + (~(bits >> 31) & (1 - (1 << size)));
}

/**
 * Huffman codes fall back into step after damage, but seldom so as to end on the last byte, which is the only sign of it.
 * Returns the bit at which the next interval starts.
 */
export function closeInterval({ data, intervalEnds }: Scan, interval: number, position: number): number {
  const end = 8 * (intervalEnds[interval] ?? -1);
  if (position > end) throw cutPixels();
  // T.81 F.1.2.3 pads the last byte with ones. Some encoders use zeros, or add a byte or two.
  const spare = Array.from({ length: Math.min(24, end - position) }, (_, bit) => bitsAt(data, position + bit) >>> 31);
  if (!/^(1{0,7}|0{0,7})(1{8}|0{8}){0,2}$/.test(spare.join(''))) {
    throw corruptPixels('a JPEG scan is longer than its picture');
  }
  return end;
}
