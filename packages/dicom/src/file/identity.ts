import { createHash } from 'node:crypto';
import { derivedUid } from '../report/uids.ts';
import { COPIED_ATTRIBUTES, type SourceImage } from '../source-image.ts';
import type { Envelope } from './envelope.ts';

const SECONDARY_CAPTURE = '1.2.840.10008.5.1.4.1.1.7';

/** A leading zero breaks PS3.5 9.1, but the archive knows the object by that UID, so the report must use it too. */
function usable(uid: string | undefined): string | undefined {
  return uid !== undefined && uid.length <= 64 && /^\d+(\.\d+)+$/.test(uid) ? uid : undefined;
}

/**
 * A missing or unusable UID is replaced by one made from the whole file: the same on every run, and never shared with
 * another image, so that no report can be filed under another patient's study.
 */
export function sourceImageOf({ meta, dataset }: Envelope, bytes: Uint8Array): SourceImage {
  const attributes: SourceImage['attributes'] = {};
  for (const keyword of COPIED_ATTRIBUTES) {
    const value = dataset.text(keyword);
    if (value !== undefined) attributes[keyword] = value;
  }
  let digest: string | undefined;
  const substitute = (role: string): string =>
    derivedUid('source', role, (digest ??= createHash('sha256').update(bytes).digest('hex')));
  return {
    studyUid: usable(dataset.text('StudyInstanceUID')) ?? substitute('study'),
    seriesUid: usable(dataset.text('SeriesInstanceUID')) ?? substitute('series'),
    sopInstanceUid:
      usable(dataset.text('SOPInstanceUID')) ??
      usable(meta.text('MediaStorageSOPInstanceUID')) ??
      substitute('instance'),
    sopClassUid:
      usable(dataset.text('SOPClassUID')) ?? usable(meta.text('MediaStorageSOPClassUID')) ?? SECONDARY_CAPTURE,
    attributes,
  };
}
