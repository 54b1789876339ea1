import { UsageError } from '@hilum/core';

export const PLACEHOLDERS = [
  ...['patientId', 'issuer', 'patientName', 'birthDate', 'sex'],
  ...['accession', 'description', 'studyUid', 'studyTime', 'resultTime'],
  ...['state', 'priority', 'flag', 'revision', 'conclusion'],
] as const;

export type Placeholder = (typeof PLACEHOLDERS)[number];

/** In the order of ORU^R01. A segment is sent only if the mapping gives it a field. */
export const SEGMENTS = ['MSH', 'PID', 'PV1', 'ORC', 'OBR', 'TQ1'] as const;

/** By the name in MSH-18 (table 0211): Node's encoding, and the characters that it lacks. */
export const CHARACTER_SETS = new Map<string, [BufferEncoding, RegExp]>([
  ['UNICODE UTF-8', ['utf8', /\p{Surrogate}/gu]],
  ['8859/1', ['latin1', /[\u0100-\u{10FFFF}]/gu]],
  ['ASCII', ['latin1', /\P{ASCII}/gu]],
  ['', ['latin1', /\P{ASCII}/gu]],
]);

/**
 * A routine study has no priority and no flag: `R` could lower an order that a doctor marked urgent, and `N` would call
 * it normal.
 */
const DEFAULTS: Record<string, string> = {
  'MSH-3': 'HILUM',
  'MSH-7': '{resultTime}',
  'MSH-9': 'ORU^R01^ORU_R01',
  'MSH-11': 'P',
  'MSH-12': '2.5.1',
  'MSH-18': 'UNICODE UTF-8',
  'PID-1': '1',
  'PID-3': '{patientId}^^^{issuer}',
  'PID-5': '{patientName}',
  'PID-7': '{birthDate}',
  'PID-8': '{sex}',
  'OBR-1': '1',
  'OBR-3': '{accession}',
  'OBR-4': 'CXR-TRIAGE^Automated chest X-ray triage^99HILUM',
  'OBR-7': '{studyTime}',
  'OBR-18': '{accession}',
  'OBR-22': '{resultTime}',
  'OBR-24': 'RAD',
  'OBR-25': 'P',
  'TQ1-1': '1',
  'TQ1-9': '{priority}',
  'OBX-11': 'P',
  'PRIORITY.CRITICAL': 'S^Stat^HL70485',
  'PRIORITY.URGENT': 'A^ASAP^HL70485',
  'PRIORITY.ROUTINE': '',
  'FLAG.CRITICAL': 'AA',
  'FLAG.URGENT': 'A',
  'FLAG.ROUTINE': '',
  'CODE.STUDY': '113014^DICOM Study^DCM',
};

/** The delimiters, the ID that an acknowledgement echoes, the kind of acknowledgement, and each result itself. */
const FIXED = /^(MSH-(1|2|10|15|16)|OBX-[1-8])$/;
const FIELD = new RegExp(`^(${SEGMENTS.join('|')}|OBX)-[1-9]\\d?$`);

/** Templates by field, such as `OBR-18`, and the codes that they may use. */
export type Mapping = ReadonlyMap<string, string>;

function faultOf(key: string, template: string | undefined): string | undefined {
  if (template === undefined) return 'is not FIELD=VALUE';
  if (FIXED.test(key)) return 'names a field that Hilum must fill itself';
  if (!FIELD.test(key) && !(key in DEFAULTS)) {
    return `must name a whole field of ${SEGMENTS.join(', ')} or OBX, such as MSH-5, or a code such as priority.urgent`;
  }
  if (/[|\p{Cc}]/u.test(template)) return 'holds | or a control character; write | as \\F\\';
  const known = FIELD.test(key) ? new RegExp(`\\{(${PLACEHOLDERS.join('|')})\\}`, 'g') : /^$/;
  if (/[{}]/.test(template.replace(known, ''))) {
    return `has a placeholder that it cannot use. Fields take ${PLACEHOLDERS.map((name) => `{${name}}`).join(' ')}`;
  }
  if (key === 'MSH-18' && !CHARACTER_SETS.has(template)) return 'must be UNICODE UTF-8, 8859/1, ASCII or empty';
  return undefined;
}

/** The defaults with a site's changes: `FIELD=VALUE` entries, parted by line breaks or semicolons. */
export function mappingOf(text = ''): Mapping {
  const lines = text.split('\n').filter((line) => !line.trim().startsWith('#'));
  const entries = lines.flatMap((line) => line.split(';')).filter((entry) => entry.trim() !== '');
  const mapping = new Map(Object.entries(DEFAULTS));
  entries.forEach((entry, index) => {
    const [name = '', template] = entry.split(/=(.*)/s, 2).map((part) => part.trim());
    const key = name.toUpperCase().replace(/^(\w{3})[.-](?=\d)/, '$1-');
    const fault = faultOf(key, template);
    if (fault) throw new UsageError(`Entry ${index + 1} of HILUM_HL7_MAPPING ${fault}.`);
    mapping.set(key, template!);
  });
  return mapping;
}
