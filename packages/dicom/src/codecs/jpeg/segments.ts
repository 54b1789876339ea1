import type { Size } from '@hilum/core';
import { corruptPixels, cutPixels } from '../samples.ts';

/** The second bytes of the markers in ITU-T T.81 table B.1, and of the JPEG-LS frame marker of T.87. */
export const MARKERS = {
  progressive: 0xc2,
  lossless: 0xc3,
  huffmanTables: 0xc4,
  endOfImage: 0xd9,
  scan: 0xda,
  restartInterval: 0xdd,
  jfif: 0xe0,
  adobe: 0xee,
  jpegLs: 0xf7,
} as const;

export interface Segment {
  marker: number;
  body: Uint8Array;
  end: number;
}

export interface Frame extends Size {
  marker: number;
  precision: number;
  channels: number;
  components: { id: number; sampling: number }[];
  /** The markers before the first scan. */
  markers: Set<number>;
  /** The header of the first scan. */
  scan: Uint8Array;
}

export function isJpeg(stream: Uint8Array): boolean {
  return stream[0] === 0xff && stream[1] === 0xd8;
}

export function wordAt(bytes: Uint8Array, offset: number): number {
  return ((bytes[offset] ?? 0) << 8) | (bytes[offset + 1] ?? 0);
}

/** The marker segments from `start`, up to and including the header of the next scan. */
export function* segmentsFrom(stream: Uint8Array, start: number): Generator<Segment> {
  for (let offset = start; ;) {
    if (offset < stream.length && stream[offset] !== 0xff) throw corruptPixels('a JPEG marker is missing');
    while (stream[offset] === 0xff) offset++;
    const marker = stream[offset];
    const end = offset + 1 + wordAt(stream, offset + 1);
    if (marker === undefined || marker === MARKERS.endOfImage || end > stream.length) throw cutPixels();
    // These markers have no length, so another reader would see other segments here, or never get past them.
    if (marker < 0xc0 || (marker >= 0xd0 && marker <= 0xd8)) throw corruptPixels('a JPEG marker is misplaced');
    yield { marker, body: stream.subarray(offset + 3, end), end };
    if (marker === MARKERS.scan) return;
    offset = end;
  }
}

function startsFrame(marker: number): boolean {
  return marker === MARKERS.jpegLs || (marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker));
}

export function readFrame(stream: Uint8Array): Frame {
  const markers = new Set<number>();
  let header: Segment | undefined;
  let scan = stream;
  for (const segment of segmentsFrom(stream, 2)) {
    markers.add(segment.marker);
    scan = segment.body;
    if (!startsFrame(segment.marker)) continue;
    if (header) throw corruptPixels('it has two JPEG frame headers');
    header = segment;
  }
  const channels = header?.body[5] ?? 0;
  if (!header || header.body.length < 6 + 3 * channels) throw corruptPixels('its JPEG frame header is missing');
  const { marker, body } = header;
  const precision = body[0]!;
  if (precision < 2 || precision > 16) throw corruptPixels('its JPEG precision is impossible');
  const components = Array.from({ length: channels }, (_, index) => ({
    id: body[6 + 3 * index]!,
    sampling: body[7 + 3 * index]!,
  }));
  return { marker, precision, height: wordAt(body, 1), width: wordAt(body, 3), channels, components, markers, scan };
}

/** Coded data never holds the end marker, though a thumbnail before the first scan may. */
export function expectEndOfImage(stream: Uint8Array, { scan }: Frame): void {
  const end = Buffer.from(stream.buffer, stream.byteOffset, stream.length).lastIndexOf('ffd9', undefined, 'hex');
  if (end < scan.byteOffset - stream.byteOffset) throw cutPixels();
}
