import { attributeNamed, dcmjs, type DictionaryEntry } from './dcmjs.ts';
import { IMPLEMENTATION_CLASS_UID } from './uids.ts';

const EXPLICIT_LITTLE_ENDIAN = '1.2.840.10008.1.2.1';
const ITEM = 'FFFEE000';

/** A dataset's bytes, which serve as an item of any number of sequences. */
export type Item = Buffer;
type Value = string | number | readonly number[] | readonly Item[] | Uint8Array;
/** By DICOM keyword. An undefined value is left out. */
export type Attributes = Record<string, Value | undefined>;

function encodeValue({ tag, vr }: DictionaryEntry, value: Value): Buffer {
  const { DicomMessage, WriteBufferStream } = dcmjs();
  const stream = new WriteBufferStream({ defaultSize: 64 });
  const Value = Array.isArray(value) ? value : [value];
  DicomMessage.write({ [tag]: { vr, Value } }, stream, EXPLICIT_LITTLE_ENDIAN, { allowInvalidVRLength: true });
  return Buffer.from(stream.getBuffer());
}

/** PS3.5 7.1.2 and 7.5: a tag, a VR unless it is an item, and a 32-bit length. */
function header(tag: string, vr: string, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(vr ? 12 : 8).fill(0);
  bytes.writeUInt16LE(parseInt(tag.slice(0, 4), 16), 0);
  bytes.writeUInt16LE(parseInt(tag.slice(4), 16), 2);
  bytes.write(vr, 4, 'latin1');
  bytes.writeUInt32LE(length, bytes.length - 4);
  return bytes;
}

/** These take a handful of values, and are most of the elements in a content tree. */
const REPEATED = new Set(['RelationshipType', 'ValueType', 'ContinuityOfContent', 'GraphicType']);
const repeated = new Map<string, Buffer>();

function encodeElement(keyword: string, entry: DictionaryEntry, value: Value): Uint8Array[] {
  if (value instanceof Uint8Array) {
    const padding = Buffer.alloc(value.length % 2);
    return [header(entry.tag, 'OB', value.length + padding.length), value, padding];
  }
  if (entry.vr === 'SQ') {
    const parts = (value as Item[]).flatMap((item) => [header(ITEM, '', item.length), item]);
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    return [header(entry.tag, 'SQ', length), ...parts];
  }
  if (!REPEATED.has(keyword)) return [encodeValue(entry, value)];
  const key = `${keyword} ${value as string}`;
  if (!repeated.has(key)) repeated.set(key, encodeValue(entry, value));
  return [repeated.get(key)!];
}

/**
 * dcmjs encodes the values. It opens a stream for every element and copies each once for every level of nesting, so
 * sequences are joined here, from items that are encoded once however often they appear.
 */
export function encodeItem(attributes: Attributes): Item {
  const elements: { tag: string; parts: Uint8Array[] }[] = [];
  for (const [keyword, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    const entry = attributeNamed(keyword);
    if (!entry) throw new Error(`${keyword} is not a DICOM keyword.`);
    elements.push({ tag: entry.tag, parts: encodeElement(keyword, entry, value) });
  }
  return Buffer.concat(elements.sort((a, b) => (a.tag < b.tag ? -1 : 1)).flatMap(({ parts }) => parts));
}

/** PS3.10 7.1. The result owns its memory, so it can be transferred to another thread. */
export function encodeFile(attributes: Attributes & { SOPClassUID: string; SOPInstanceUID: string }): Uint8Array {
  const meta = encodeItem({
    FileMetaInformationVersion: Uint8Array.of(0, 1),
    MediaStorageSOPClassUID: attributes.SOPClassUID,
    MediaStorageSOPInstanceUID: attributes.SOPInstanceUID,
    TransferSyntaxUID: EXPLICIT_LITTLE_ENDIAN,
    ImplementationClassUID: IMPLEMENTATION_CLASS_UID,
    ImplementationVersionName: 'HILUM',
  });
  const groupLength = encodeItem({ FileMetaInformationGroupLength: meta.length });
  return new Uint8Array(
    Buffer.concat([Buffer.alloc(128), Buffer.from('DICM'), groupLength, meta, encodeItem(attributes)]),
  );
}

/** For parts that depend on the pack alone. Never give it a patient's details: they would stay in memory. */
export function reused<Key extends string[]>(encode: (...key: Key) => Item): (...key: Key) => Item {
  const items = new Map<string, Item>();
  return (...key) => {
    const joined = JSON.stringify(key);
    if (!items.has(joined)) items.set(joined, encode(...key));
    return items.get(joined)!;
  };
}
