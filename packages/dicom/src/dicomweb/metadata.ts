import { viewOf, type DataElement } from '../file/element-reader.ts';
import { readEveryElement } from '../file/envelope.ts';
import type { DicomFile } from '../file/read-dicom.ts';
import { decodeText } from '../file/text.ts';
import { dcmjs } from '../report/dcmjs.ts';
import { UID_TAGS, type DicomJson } from './dicom-json.ts';

type Element = DataElement<number>;
type Elements = Map<number, Element>;
export type JsonAttribute = NonNullable<DicomJson[string]>;

const CHARACTER_SET = 0x00080005;
const PIXEL_DATA = 0x7fe00010;
const MAX_INLINE_BYTES = 1024;
const SINGLE_VALUED = ['LT', 'ST', 'UR', 'UT'];
const TEXTS = new Set([...SINGLE_VALUED, ...'AE AS CS DA DS DT IS LO PN SH TM UC UI'.split(' ')]);
const WORD_BYTES: Partial<Record<string, number>> = { OW: 2, OF: 4, OL: 4, OD: 8, OV: 8 };

const hex = (value: number, digits: number): string => value.toString(16).toUpperCase().padStart(digits, '0');

type ReadValue = (view: DataView, offset: number, littleEndian: boolean) => number | string;
const NUMBERS: Partial<Record<string, [bytes: number, ReadValue]>> = {
  US: [2, (view, at, little) => view.getUint16(at, little)],
  SS: [2, (view, at, little) => view.getInt16(at, little)],
  UL: [4, (view, at, little) => view.getUint32(at, little)],
  SL: [4, (view, at, little) => view.getInt32(at, little)],
  FL: [4, (view, at, little) => view.getFloat32(at, little)],
  FD: [8, (view, at, little) => view.getFloat64(at, little)],
  UV: [8, (view, at, little) => view.getBigUint64(at, little).toString()],
  SV: [8, (view, at, little) => view.getBigInt64(at, little).toString()],
  AT: [4, (view, at, little) => hex(view.getUint16(at, little), 4) + hex(view.getUint16(at + 2, little), 4)],
};

export function littleEndianBytes(
  { value, littleEndian }: Pick<DataElement, 'value' | 'littleEndian'>,
  vr: string,
): Uint8Array {
  const size = WORD_BYTES[vr];
  if (littleEndian || !size) return value;
  const words = Buffer.copyBytesFrom(value, 0, value.length - (value.length % size));
  if (size === 2) return words.swap16();
  return size === 4 ? words.swap32() : words.swap64();
}

function jsonValue(vr: string, text: string): unknown {
  if (text === '') return null;
  if (vr === 'DS' || vr === 'IS') {
    const number = Number(text.replace(',', '.'));
    return Number.isFinite(number) ? number : null;
  }
  if (vr !== 'PN') return text;
  const groups = text.split('=');
  return Object.fromEntries(
    ['Alphabetic', 'Ideographic', 'Phonetic'].flatMap((name, index) => (groups[index] ? [[name, groups[index]]] : [])),
  );
}

/** PS3.18 F.2.3 to F.2.5, from a value as DICOM writes it in text. */
export function attributeOfText(vr: string, text: string): JsonAttribute {
  const texts = SINGLE_VALUED.includes(vr) ? [text.trimEnd()] : text.split('\\').map((value) => value.trim());
  const Value = texts.map((value) => jsonValue(vr, value));
  return Value.every((value) => value === null) ? { vr } : { vr, Value };
}

/** Where the file states none, the dictionary's. It has codes of its own for attributes that may take either of two. */
function vrOf(tag: number, { vr, items }: Element, signed: boolean): string {
  if (vr !== undefined && vr !== 'UN') return vr;
  const [group, element] = [tag >>> 16, tag & 0xffff];
  if (group % 2 === 1 && element >= 0x10 && element <= 0xff) return 'LO';
  const known = dcmjs().DicomMetaDictionary.dictionary[`(${hex(group, 4)},${hex(element, 4)})`]?.vr;
  if (known === undefined) return items ? 'SQ' : 'UN';
  if (known === 'xs') return signed ? 'SS' : 'US';
  return /^[A-Z]{2}$/.test(known) ? known : 'OW';
}

interface Context {
  characterSet: string;
  signed: boolean;
  /** Of the enclosing item's bulk data. */
  url: string;
}

function attributeOf(tag: number, element: Element, context: Context): JsonAttribute {
  const { value, littleEndian, items = [] } = element;
  const vr = vrOf(tag, element, context.signed);
  const url = (): string => `${context.url}/${hex(tag, 8)}`;
  if (vr === 'SQ') {
    const Value = items.map((item, index) => datasetOf(item, { ...context, url: `${url()}/${index}` }));
    return Value.length > 0 ? { vr, Value } : { vr };
  }
  if (value.length === 0) return { vr };
  if (TEXTS.has(vr)) return attributeOfText(vr, decodeText(value, context.characterSet, vr).split('\0', 1)[0]!);
  const numbers = NUMBERS[vr];
  if (numbers) {
    const [[size, read], view] = [numbers, viewOf(value)];
    return { vr, Value: Array.from({ length: value.length / size }, (_, at) => read(view, at * size, littleEndian)) };
  }
  if (tag === PIXEL_DATA || value.length > MAX_INLINE_BYTES) return { vr, BulkDataURI: url() };
  return { vr, InlineBinary: Buffer.from(littleEndianBytes(element, vr)).toString('base64') };
}

function datasetOf(elements: Elements, outer: Context): DicomJson {
  const own = elements.get(CHARACTER_SET);
  const context = own ? { ...outer, characterSet: decodeText(own.value, '', 'CS').replaceAll('\0', '').trim() } : outer;
  const dataset: DicomJson = {};
  for (const [tag, element] of elements) {
    // PS3.18 F.2: group lengths are left out, and all text is UTF-8.
    if (tag === CHARACTER_SET) dataset[hex(tag, 8)] = attributeOfText('CS', 'ISO_IR 192');
    else if (tag & 0xffff) dataset[hex(tag, 8)] = attributeOf(tag, element, context);
  }
  return dataset;
}

/**
 * A file's attributes in DICOM JSON, or just those with the given `tags`, and the UIDs that Hilum knows it by. Large
 * values are links under `bulkDataUrl`.
 */
export function metadataOf(
  bytes: Uint8Array,
  { source, dataset }: DicomFile,
  bulkDataUrl: string,
  tags?: readonly string[],
): DicomJson {
  const elements = readEveryElement(bytes);
  const wanted = tags && new Set([CHARACTER_SET, ...tags.map((tag) => Number(`0x${tag}`))]);
  for (const tag of elements.keys()) if (wanted?.has(tag) === false) elements.delete(tag);
  const signed = dataset.number('PixelRepresentation') === 1;
  return {
    ...datasetOf(elements, { characterSet: '', signed, url: bulkDataUrl }),
    '00080016': attributeOfText('UI', source.sopClassUid),
    [UID_TAGS.instance]: attributeOfText('UI', source.sopInstanceUid),
    [UID_TAGS.study]: attributeOfText('UI', source.studyUid),
    [UID_TAGS.series]: attributeOfText('UI', source.seriesUid),
  };
}

/** What a link in the metadata stands for. `path` is its tags and item numbers. */
export function bulkDataAt(bytes: Uint8Array, path: readonly string[]): Uint8Array | undefined {
  let elements: Elements | undefined = readEveryElement(bytes);
  for (let depth = 0; depth < path.length; depth += 2) {
    const element: Element | undefined = elements?.get(Number(`0x${path[depth]!}`));
    if (depth === path.length - 1) return element && littleEndianBytes(element, element.vr ?? 'UN');
    elements = element?.items?.[Number(path[depth + 1])];
  }
  return undefined;
}
