import { Refusal } from '@hilum/core';
import { jsonValues, MANUFACTURER, metadataOf, readDicom } from '@hilum/dicom';
import type { IndexedValues, StoredInstance } from './archive-index.ts';
import { entryOf, KEYWORDS } from './search-keys.ts';

const MEDIA_DIRECTORY = '1.2.840.10008.1.3.10';
const MAX_VALUE_LENGTH = 1024;

function textOf(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  const { Alphabetic, Ideographic, Phonetic } = (value ?? {}) as Partial<Record<string, string>>;
  return (Phonetic ? [Alphabetic, Ideographic, Phonetic] : Ideographic ? [Alphabetic, Ideographic] : [Alphabetic]).join(
    '=',
  );
}

/** What the index needs of a file. Throws a `Refusal` for one that is not a whole DICOM instance. */
export function descriptionOf(bytes: Uint8Array): { instance: StoredInstance; values: IndexedValues } {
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
  return { instance: { studyUid, seriesUid, sopInstanceUid, sopClassUid, ownOutput }, values };
}
