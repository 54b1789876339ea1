import { createHash } from 'node:crypto';
import type { SourceImage } from '../source-image.ts';

/** PS3.5 B.2: a UUID under the root 2.25. This one is name-based, with SHA-256 (RFC 9562, version 8). */
export function derivedUid(...names: string[]): string {
  const uuid = createHash('sha256')
    .update(JSON.stringify(['Hilum', ...names]))
    .digest();
  uuid[6] = (uuid[6]! & 0x0f) | 0x80;
  uuid[8] = (uuid[8]! & 0x3f) | 0x80;
  return `2.25.${BigInt(`0x${uuid.toString('hex', 0, 16)}`).toString()}`;
}

export const IMPLEMENTATION_CLASS_UID = derivedUid('implementation');

export interface ResultUids {
  seriesUid: string;
  sopInstanceUid: string;
}

/**
 * Where the results for one image, pack and policy are stored. Each has a series of its own, because OHIF shows only
 * the last report of a series.
 */
export function reportUids(
  source: Pick<SourceImage, 'studyUid' | 'sopInstanceUid'>,
  { pack, policyDigest }: { pack: { digest: string }; policyDigest: string },
): { report: ResultUids; capture: ResultUids } {
  const uidsOf = (kind: string): ResultUids => {
    const sopInstanceUid = derivedUid(kind, source.studyUid, source.sopInstanceUid, pack.digest, policyDigest);
    return { seriesUid: derivedUid('series', sopInstanceUid), sopInstanceUid };
  };
  return { report: uidsOf('report'), capture: uidsOf('capture') };
}
