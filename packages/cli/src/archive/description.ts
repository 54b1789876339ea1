import { Refusal } from '@hilum/core';
import { attributeOfText, jsonValues, MANUFACTURER, metadataOf, readDicom, type DicomFile } from '@hilum/dicom';
import type { Description, IndexedValues } from './archive-index.ts';
import { entryOf, KEYWORDS } from './search-keys.ts';

const MEDIA_DIRECTORY = '1.2.840.10008.1.3.10';
const MAX_VALUE_LENGTH = 1024;
const MAX_KEPT_HEADER_BYTES = 2 ** 16;

function textOf(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  const { Alphabetic, Ideographic, Phonetic } = (value ?? {}) as Partial<Record<string, string>>;
  return (Phonetic ? [Alphabetic, Ideographic, Phonetic] : Ideographic ? [Alphabetic, Ideographic] : [Alphabetic]).join(
    '=',
  );
}

/** It goes into headers, so junk is dropped. */
export function statedSyntax({ transferSyntaxUid = '' }: DicomFile): string | undefined {
  return /^[\d.]{1,64}$/.test(transferSyntaxUid) ? transferSyntaxUid : undefined;
}

export function metadataText(bytes: Uint8Array, file = readDicom(bytes)): string {
  return JSON.stringify({
    ...metadataOf(bytes, file, '/bulkdata'),
    [entryOf('AvailableTransferSyntaxUID').tag]: attributeOfText('UI', statedSyntax(file) ?? ''),
  });
}

function isMostlyPixels(bytes: Uint8Array, { dataset }: DicomFile): boolean {
  const pixels = dataset.elements.get('PixelData')?.value;
  // The pixels of a deflated file lie in another buffer.
  return (
    pixels?.buffer === bytes.buffer && bytes.length - pixels.length < Math.min(pixels.length, MAX_KEPT_HEADER_BYTES)
  );
}

/** What the index needs of a file. Throws a `Refusal` for one that is not a whole DICOM instance. */
export function descriptionOf(bytes: Uint8Array): Description {
  const file = readDicom(bytes);
  const { studyUid, seriesUid, sopInstanceUid, sopClassUid } = file.source;
  if (sopClassUid === MEDIA_DIRECTORY) throw new Refusal('no-pixels', 'A DICOMDIR only lists other files.');
  const keywords = Object.values(KEYWORDS).flat();
  const metadata = metadataOf(
    bytes,
    file,
    '',
    keywords.map((keyword) => entryOf(keyword).tag),
  );
  const values = Object.fromEntries(
    keywords.map((keyword) => {
      const { tag, vr } = entryOf(keyword);
      const text = jsonValues(metadata, tag).map(textOf).join('\\').slice(0, MAX_VALUE_LENGTH);
      // ACR-NEMA's separators would put a date or a time outside every range.
      return [keyword, vr === 'DA' ? text.replace(/[.-]/g, '') : vr === 'TM' ? text.replaceAll(':', '') : text];
    }),
  ) as IndexedValues;
  const ownOutput = values.Manufacturer === MANUFACTURER;
  return {
    instance: { studyUid, seriesUid, sopInstanceUid, sopClassUid, ownOutput },
    values,
    metadata: isMostlyPixels(bytes, file) ? metadataText(bytes, file) : undefined,
  };
}
