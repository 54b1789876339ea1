import { attributeNamed } from '@hilum/dicom';

/** Each is also the name of its table, and of its resource in a URL. */
export const LEVELS = ['studies', 'series', 'instances'] as const;
export type Level = (typeof LEVELS)[number];

/** What the index holds, and a search can match (PS3.18 10.6.1.2). Each level's UID comes first. */
export const KEYWORDS = {
  studies: [
    'StudyInstanceUID',
    'StudyDate',
    'StudyTime',
    'AccessionNumber',
    'ReferringPhysicianName',
    'StudyDescription',
    'StudyID',
    'PatientName',
    'PatientID',
    'IssuerOfPatientID',
    'PatientBirthDate',
    'PatientSex',
    'PatientAge',
  ],
  series: [
    'SeriesInstanceUID',
    'Modality',
    'SeriesNumber',
    'SeriesDescription',
    'SeriesDate',
    'SeriesTime',
    'BodyPartExamined',
    'Manufacturer',
    'PerformedProcedureStepStartDate',
    'PerformedProcedureStepStartTime',
  ],
  instances: ['SOPInstanceUID', 'SOPClassUID', 'InstanceNumber', 'Rows', 'Columns', 'BitsAllocated', 'NumberOfFrames'],
} as const;

export type Keyword = (typeof KEYWORDS)[Level][number];

/** These match whatever their case and accents, through a column of their own. */
export const FOLDED: readonly string[] = [
  'PatientName',
  'ReferringPhysicianName',
  'StudyDescription',
  'SeriesDescription',
];

/** The same for a name with and without its empty last components. */
export function folded(text: string): string {
  return text
    .replace(/(?<!\^)\^+(?==|$)/g, '')
    .toLowerCase()
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC');
}

export function columnsOf(level: Level): string[] {
  return KEYWORDS[level].flatMap((keyword) => (FOLDED.includes(keyword) ? [keyword, `${keyword}Folded`] : keyword));
}

export function levelsDownTo(level: Level): Level[] {
  return LEVELS.slice(0, LEVELS.indexOf(level) + 1);
}

/** For a keyword of our own, which the dictionary is sure to have. */
export function entryOf(keyword: string): { tag: string; vr: string } {
  return attributeNamed(keyword)!;
}
