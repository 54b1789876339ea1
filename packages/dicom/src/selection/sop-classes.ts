const STORAGE = '1.2.840.10008.5.1.4.1.1.';
const MEDIA_DIRECTORY = '1.2.840.10008.1.3.10';

export type SopClassKind = 'radiograph' | 'for-processing' | 'other-image' | 'no-image' | 'unknown';

/** By what follows the root of the storage classes (PS3.4 B.5). The first match counts. */
const KINDS: [RegExp, SopClassKind][] = [
  // CR, DX for presentation and the secondary captures.
  [/^(1|1\.1|7|7\.[234])$/, 'radiograph'],
  [/^1\.1\.1$/, 'for-processing'],
  // Spectroscopy, waveforms, presentation states, raw data, registrations, surfaces, reports, documents and RT objects.
  [/^(4\.2|66|66\.[12356]|67|481\.([3-9]|1\d))$|^(9|11|68|88|104|200)\./, 'no-image'],
  [/^\d/, 'other-image'],
];

export function kindOfSopClass(uid = ''): SopClassKind {
  if (uid === MEDIA_DIRECTORY) return 'no-image';
  if (!uid.startsWith(STORAGE)) return 'unknown';
  return KINDS.find(([pattern]) => pattern.test(uid.slice(STORAGE.length)))?.[1] ?? 'unknown';
}
