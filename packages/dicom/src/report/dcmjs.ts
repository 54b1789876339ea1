import { createRequire } from 'node:module';

export type TaggedDataset = Record<string, { vr: string; Value?: unknown[] }>;

interface WriteStream {
  getBuffer(): ArrayBuffer;
}

/** The part of `dcmjs.data` that Hilum uses. The library ships no types. */
interface DcmjsData {
  WriteBufferStream: new (options: { defaultSize: number }) => WriteStream;
  DicomMessage: {
    write(dataset: TaggedDataset, stream: WriteStream, syntax: string, options: { allowInvalidVRLength: true }): number;
    readFile(buffer: ArrayBufferLike): { meta: TaggedDataset; dict: TaggedDataset };
  };
  DicomMetaDictionary: {
    nameMap: Record<string, { tag: string; vr: string } | undefined>;
    dictionary: Record<string, { name: string; vr: string } | undefined>;
    naturalizeDataset(dataset: TaggedDataset): object;
  };
}

let loaded: DcmjsData | undefined;

/** Loaded on first use, so that a thread that writes no DICOM never pays for it. */
export function dcmjs(): DcmjsData {
  return (loaded ??= (createRequire(import.meta.url)('dcmjs') as { data: DcmjsData }).data);
}

export interface DictionaryEntry {
  /** Eight hexadecimal digits, as in DICOM JSON. */
  tag: string;
  vr: string;
}

const entries = new Map<string, DictionaryEntry>();

export function attributeNamed(keyword: string): DictionaryEntry | undefined {
  let entry = entries.get(keyword);
  if (!entry) {
    const found = dcmjs().DicomMetaDictionary.nameMap[keyword];
    if (typeof found?.tag !== 'string') return undefined;
    entry = { tag: found.tag.replace(/[(,)]/g, ''), vr: found.vr };
    entries.set(keyword, entry);
  }
  return entry;
}
