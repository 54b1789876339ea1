import { Refusal } from '@hilum/core';
import { DICTIONARY, KEYWORDS, type Keyword } from './dictionary.ts';
import { LIMITS, overLimit } from './limits.ts';

const ITEM = 0xfffee000;
const ITEM_END = 0xfffee00d;
const SEQUENCE_END = 0xfffee0dd;
const UNDEFINED_LENGTH = 0xffffffff;
const PIXEL_DATA = DICTIONARY.PixelData[0];

/** PS3.5 7.1.2: these have a 16-bit length, and any other, a future one too, has a 32-bit length. */
const SHORT_VRS = new Set('AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US'.split(' '));

export interface Encoding {
  explicit: boolean;
  littleEndian: boolean;
}

export interface DataElement<Key = Keyword> {
  /** As the file states it, if it does. */
  vr: string | undefined;
  littleEndian: boolean;
  /** A view of the file's own bytes. */
  value: Uint8Array;
  items?: Elements<Key>[];
  /** Of encapsulated pixel data, starting with the offset table. */
  fragments?: Uint8Array[];
}

export type Elements<Key = Keyword> = Map<Key, DataElement<Key>>;

/** Which elements to keep and under what key, and how many items of each sequence. */
export interface Keeping<Key> {
  keyOf: (tag: number) => Key | undefined;
  items: number;
}

export const FOR_ANALYSIS: Keeping<Keyword> = { keyOf: (tag) => KEYWORDS.get(tag), items: 16 };
export const EVERYTHING: Keeping<number> = { keyOf: (tag) => tag, items: Infinity };

export function vrAt(bytes: Uint8Array, offset: number): string | undefined {
  const first = bytes[offset] ?? 0;
  const second = bytes[offset + 1] ?? 0;
  return first >= 65 && first <= 90 && second >= 65 && second <= 90 ? String.fromCharCode(first, second) : undefined;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function cutShort(): Refusal {
  return new Refusal('truncated', 'The file is cut short: it ends before its data does.');
}

/**
 * Walks data elements (PS3.5 7) without copying any. Unlike the parsers on npm, it bounds nesting and tells a cut file
 * from a whole one.
 */
export class ElementReader<Key> {
  /** The highest tag met outside any sequence. */
  highestTag = 0;
  private readonly view: DataView;
  private count = 0;

  constructor(
    private readonly bytes: Uint8Array,
    public offset: number,
    private readonly keeping: Keeping<Key>,
  ) {
    this.view = viewOf(bytes);
  }

  /** The group's stated length is often wrong, so the group ends where its tags do. */
  readMeta(): Elements<Key> {
    const elements: Elements<Key> = new Map();
    while (this.offset + 2 <= this.bytes.length && this.view.getUint16(this.offset, true) === 2) {
      this.readElement(elements, { explicit: true, littleEndian: true }, this.bytes.length, 0);
    }
    return elements;
  }

  /** Stops after the pixel data: only padding, signatures and private data may follow it. */
  readDataset(encoding: Encoding): Elements<Key> {
    const elements: Elements<Key> = new Map();
    for (let tag = 0; this.offset < this.bytes.length && tag !== PIXEL_DATA;) {
      tag = this.readElement(elements, encoding, this.bytes.length, 0);
      this.highestTag = Math.max(this.highestTag, tag);
    }
    return elements;
  }

  private take(length: number, end: number): number {
    if (this.offset + length > end) throw cutShort();
    this.offset += length;
    return this.offset - length;
  }

  private tagAt(offset: number, littleEndian: boolean): number {
    return this.view.getUint16(offset, littleEndian) * 0x10000 + this.view.getUint16(offset + 2, littleEndian);
  }

  private readHeader({ explicit, littleEndian }: Encoding, end: number): [number, string | undefined, number] {
    if (++this.count > LIMITS.elements) throw overLimit('elements');
    const start = this.take(8, end);
    const tag = this.tagAt(start, littleEndian);
    // Some writers fall back to implicit VR within an explicit file.
    const vr = explicit && tag < ITEM ? vrAt(this.bytes, start + 4) : undefined;
    if (vr === undefined) return [tag, vr, this.view.getUint32(start + 4, littleEndian)];
    if (SHORT_VRS.has(vr)) return [tag, vr, this.view.getUint16(start + 6, littleEndian)];
    return [tag, vr, this.view.getUint32(this.take(4, end), littleEndian)];
  }

  private readElement(into: Elements<Key> | undefined, encoding: Encoding, end: number, depth: number): number {
    const [tag, vr, length] = this.readHeader(encoding, end);
    if (tag === ITEM_END || tag === SEQUENCE_END) return tag;
    const key = into && this.keeping.keyOf(tag);
    const start = this.offset;
    // PS3.5 6.2.2: whatever the file's syntax, a UN value is in implicit VR little endian.
    const inner = vr === 'UN' ? { explicit: false, littleEndian: true } : encoding;
    let items: Elements<Key>[] | undefined;
    let fragments: Uint8Array[] | undefined;

    if (length !== UNDEFINED_LENGTH) {
      this.take(length, end);
      const maybeSequence = tag !== PIXEL_DATA && (vr === 'SQ' || vr === 'UN' || vr === undefined);
      if (maybeSequence && length >= 8 && this.tagAt(start, inner.littleEndian) === ITEM) {
        items = this.readBoundedItems(start, inner, depth + 1, key !== undefined);
      }
    } else if (tag === PIXEL_DATA) fragments = this.readFragments(inner, end);
    else items = this.readItems(inner, end, depth + 1, key !== undefined, true);

    if (into && key !== undefined) {
      const value = this.bytes.subarray(start, this.offset);
      into.set(key, { vr, littleEndian: inner.littleEndian, value, items, fragments });
    }
    return tag;
  }

  /** Damage within a sequence of known length cannot reach past it, so it costs only that sequence. */
  private readBoundedItems(start: number, encoding: Encoding, depth: number, keep: boolean): Elements<Key>[] {
    const end = this.offset;
    this.offset = start;
    try {
      return this.readItems(encoding, end, depth, keep, false);
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === 'over-limit') throw error;
      // Building an error costs as much as walking hundreds of elements.
      this.count += 500;
      return [];
    } finally {
      this.offset = end;
    }
  }

  private readItems(
    encoding: Encoding,
    end: number,
    depth: number,
    keep: boolean,
    delimited: boolean,
  ): Elements<Key>[] {
    if (depth > LIMITS.nesting) throw overLimit('nesting');
    const items: Elements<Key>[] = [];
    while (delimited || this.offset < end) {
      const [tag, , length] = this.readHeader(encoding, end);
      if (tag === SEQUENCE_END) break;
      if (tag === ITEM_END) continue;
      if (tag !== ITEM) throw new Refusal('corrupt-header', 'A sequence holds something other than items.');
      const item = keep && items.length < this.keeping.items ? new Map<Key, DataElement<Key>>() : undefined;
      if (item) items.push(item);
      if (length === UNDEFINED_LENGTH) {
        while (this.readElement(item, encoding, end, depth) !== ITEM_END);
      } else {
        const itemEnd = this.offset + length;
        if (itemEnd > end) throw cutShort();
        while (this.offset < itemEnd) this.readElement(item, encoding, end, depth);
      }
    }
    return items;
  }

  private readFragments(encoding: Encoding, end: number): Uint8Array[] {
    const fragments: Uint8Array[] = [];
    for (;;) {
      const [tag, , length] = this.readHeader(encoding, end);
      if (tag === SEQUENCE_END) return fragments;
      if (tag !== ITEM) throw new Refusal('corrupt-pixels', 'The fragments of the pixel data are damaged.');
      const start = this.take(length, end);
      if (length > 0 || fragments.length === 0) fragments.push(this.bytes.subarray(start, this.offset));
    }
  }
}
