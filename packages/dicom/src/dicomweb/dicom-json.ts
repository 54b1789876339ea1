import * as z from 'zod';
import { DicomWebError } from './error.ts';

/** PS3.18 F.2: attributes by their tags, in eight hexadecimal digits. */
export type DicomJson = Partial<
  Record<string, { vr?: string; Value?: unknown[]; BulkDataURI?: string; InlineBinary?: string }>
>;

export interface InstanceRef {
  studyUid: string;
  seriesUid: string;
  sopInstanceUid: string;
}

export const UID_TAGS = { study: '0020000D', series: '0020000E', instance: '00080018' } as const;

const datasetsSchema = z.array(z.record(z.string(), z.unknown()));

export function datasetsIn(json: unknown): DicomJson[] {
  if (datasetsSchema.safeParse(json).success) return json as DicomJson[];
  throw new DicomWebError('The archive did not answer in DICOM JSON. Check the DICOMweb base URL.');
}

export function jsonValues(dataset: DicomJson | null | undefined, tag: string): unknown[] {
  const values = dataset?.[tag]?.Value;
  return Array.isArray(values) ? values : [];
}

/** An attribute's first value as text: for a name, its alphabetic form. */
export function jsonText(dataset: DicomJson | null | undefined, tag: string): string | undefined {
  const [first] = jsonValues(dataset, tag);
  const value: unknown = typeof first === 'object' && first ? Object.values(first)[0] : first;
  const text = (first as { Alphabetic?: unknown } | null | undefined)?.Alphabetic ?? value;
  if (typeof text !== 'string' && typeof text !== 'number') return undefined;
  return String(text).replaceAll('\0', '').trim() || undefined;
}

export function instanceRefOf(dataset: DicomJson): InstanceRef {
  const [studyUid, seriesUid, sopInstanceUid] = Object.values(UID_TAGS).map((tag) => jsonText(dataset, tag));
  if (studyUid && seriesUid && sopInstanceUid) return { studyUid, seriesUid, sopInstanceUid };
  throw new DicomWebError('The archive listed an instance without its UIDs.');
}
