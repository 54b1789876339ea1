import type { Size } from '@hilum/core';
import { viewOf } from '../../file/element-reader.ts';
import { LIMITS, overLimit } from '../../file/limits.ts';
import { corruptPixels, cutPixels, unsupported } from '../samples.ts';

/** Markers of ITU-T T.800 annex A. */
const SOC_AND_SIZ = 0xff4fff51;
const COD = 0xff52;
const COC = 0xff53;
const SOT = 0xff90;
const SOP = 0xff91;
const EPH = 0xff92;
const SOD = 0xff93;
const EOC = 0xffd9;
const SIGNATURE_BOX = 0x6a502020;
const CODESTREAM_BOX = 0x6a703263;

/** Longer than any run of empty packets, each of which is one zero. */
const LOST_BLOCK = Buffer.alloc(1000);

/** Of the first component's Ssiz, from the start of the codestream. */
export const DEPTH_OFFSET = 42;

export interface Codestream extends Size {
  bytes: Uint8Array;
  channels: number;
  precision: number;
  signed: boolean;
  highThroughput: boolean;
  reversible: boolean;
  colourTransform: boolean;
  /** The fewest wavelet levels of any tile or component. */
  levels: number;
}

export function isJpeg2000(stream: Uint8Array): boolean {
  const view = viewOf(stream);
  return stream.length >= 8 && (view.getUint32(0) === SOC_AND_SIZ || view.getUint32(4) === SIGNATURE_BOX);
}

/** PS3.5 A.4.4 forbids the JP2 boxes, but many writers keep them. */
function unboxed(stream: Uint8Array): Uint8Array {
  const view = viewOf(stream);
  if (view.getUint32(0) === SOC_AND_SIZ) return stream;
  for (let offset = 0; ;) {
    const stated = view.getUint32(offset);
    const [header, length] = stated === 1 ? [16, view.getUint32(offset + 12)] : [8, stated];
    if (view.getUint32(offset + 4) === CODESTREAM_BOX) return stream.subarray(offset + header);
    if (length < header) throw corruptPixels('its JP2 boxes hold no codestream');
    offset += length;
  }
}

/** Reads marker segments up to the next tile-part or its data, and returns where that starts. */
function readCodingStyle(view: DataView, start: number, into: Codestream): number {
  for (let offset = start; ; offset += 2 + view.getUint16(offset + 2)) {
    const marker = view.getUint16(offset);
    if (marker === SOT || marker === SOD) return offset;
    if (marker < 0xff00) throw corruptPixels('a JPEG 2000 marker is missing');
    if (marker !== COD && marker !== COC) continue;
    const parameters = offset + (marker === COD ? 9 : 6);
    into.levels = Math.min(into.levels, view.getUint8(parameters));
    into.reversible &&= view.getUint8(parameters + 4) === 1;
    into.colourTransform ||= marker === COD && view.getUint8(offset + 8) === 1;
  }
}

/**
 * The arithmetic decoder makes a picture of any bytes. But coded data holds no marker other than those around a packet
 * header (T.800 A.1.1), which gives away foreign bytes, and no long run of zeros, which gives away a lost block.
 */
function expectCodedData(data: Buffer): void {
  for (let at = data.indexOf(0xff); at >= 0; at = data.indexOf(0xff, at + 1)) {
    const marker = 0xff00 + (data[at + 1] ?? 0);
    if (marker === SOP) at += 5;
    else if (marker >= SOT && marker !== EPH) throw corruptPixels('a tile holds foreign bytes');
  }
  const gap = data.indexOf(LOST_BLOCK);
  if (gap >= 0 && data.subarray(gap).some((byte) => byte !== 0)) throw corruptPixels('a part of a tile is blanked');
}

/** The decoders make a blurred or part-grey picture of a cut codestream, so every tile-part is accounted for first. */
function walkTileParts(view: DataView, start: number, tiles: number, into: Codestream): void {
  const found = new Uint16Array(tiles);
  const promised = new Uint8Array(tiles).fill(1);
  const bytes = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
  let offset = start;
  while (offset + 2 <= view.byteLength && view.getUint16(offset) === SOT) {
    const tile = view.getUint16(offset + 4);
    const length = view.getUint32(offset + 6);
    if (tile >= tiles || (length > 0 && length < 12) || found[tile] === 255) throw corruptPixels('a tile is misplaced');
    found[tile]!++;
    promised[tile] = Math.max(promised[tile]!, view.getUint8(offset + 11));
    const data = length === 12 ? offset + 12 : readCodingStyle(view, offset + 12, into) + 2;
    // A length of 0 reaches to the end marker.
    offset = length > 0 ? offset + length : bytes.lastIndexOf('ffd9', -1, 'hex');
    if (offset < data || offset > bytes.length) throw cutPixels();
    expectCodedData(bytes.subarray(data, offset));
  }
  if (offset + 2 > view.byteLength || found.some((count, tile) => count < promised[tile]!)) throw cutPixels();
  if (view.getUint16(offset) !== EOC) throw corruptPixels('a tile has the wrong length');
  into.bytes = into.bytes.subarray(0, offset + 2);
}

function read(bytes: Uint8Array): Codestream {
  const view = viewOf(bytes);
  if (view.getUint32(0) !== SOC_AND_SIZ) throw corruptPixels('its JP2 boxes hold no codestream');
  const [width, height] = [view.getUint32(8), view.getUint32(12)];
  if (view.getUint32(16) > 0 || view.getUint32(20) > 0) throw unsupported('JPEG 2000 with an image offset');
  const tiles = Math.ceil(width / view.getUint32(24)) * Math.ceil(height / view.getUint32(28));
  if (!(tiles > 0 && tiles < Infinity)) throw corruptPixels('it has no tiles');
  if (tiles > LIMITS.tiles) throw overLimit('tiles');
  const channels = view.getUint16(40);
  const depth = view.getUint8(DEPTH_OFFSET);
  for (let offset = DEPTH_OFFSET; offset < DEPTH_OFFSET + 3 * channels; offset += 3) {
    if (view.getUint8(offset) !== depth || view.getUint16(offset + 1) !== 0x0101) {
      throw unsupported('JPEG 2000 with subsampled or unequal components');
    }
  }
  const codestream = {
    bytes,
    width,
    height,
    channels,
    precision: (depth & 0x7f) + 1,
    signed: depth > 0x7f,
    // T.814 A.2: bit 14 of Rsiz.
    highThroughput: (view.getUint16(6) & 0x4000) !== 0,
    reversible: true,
    colourTransform: false,
    levels: 32,
  };
  walkTileParts(view, readCodingStyle(view, 2, codestream), tiles, codestream);
  return codestream;
}

export function readCodestream(stream: Uint8Array): Codestream {
  try {
    return read(unboxed(stream));
  } catch (error) {
    // A DataView throws this for any read past its end.
    throw (error as Error).name === 'RangeError' ? cutPixels() : error;
  }
}
