import { DICTIONARY, type Keyword } from '../file/dictionary.ts';

const TEXTS = [
  'SOPClassUID',
  'Modality',
  'Manufacturer',
  'PresentationIntentType',
  'BodyPartExamined',
  'ViewPosition',
  'SeriesDescription',
  'StudyDescription',
  'StudyDate',
  'SeriesDate',
  'AcquisitionDate',
  'ContentDate',
  'PatientAge',
  'PatientBirthDate',
  'PatientSpeciesDescription',
  'AnatomicalOrientationType',
] as const;
const NUMBERS = ['Rows', 'Columns', 'NumberOfFrames'] as const;
const CODES = ['AnatomicRegionSequence', 'ViewCodeSequence', 'PatientSpeciesCodeSequence'] as const;

/** What `selectImage` looks at. A code sequence is given as the meaning of its first item. */
export type SelectionTags = Partial<
  Record<(typeof TEXTS)[number] | (typeof CODES)[number], string> & Record<(typeof NUMBERS)[number], number>
>;

interface Attributes {
  text(keyword: Keyword): string | undefined;
  number(keyword: Keyword): number | undefined;
  items(keyword: Keyword): Attributes[];
}

function jsonKey(keyword: Keyword): string {
  return DICTIONARY[keyword][0].toString(16).toUpperCase().padStart(8, '0');
}

/** For the `includefield` of a QIDO-RS search. */
export const SELECTION_FIELDS: readonly string[] = [...TEXTS, ...NUMBERS, ...CODES].map(jsonKey);

export function selectionTagsOf(attributes: Attributes): SelectionTags {
  const entries = [
    ...TEXTS.map((keyword) => [keyword, attributes.text(keyword)]),
    ...NUMBERS.map((keyword) => [keyword, attributes.number(keyword)]),
    ...CODES.map((keyword) => [keyword, attributes.items(keyword)[0]?.text('CodeMeaning')]),
  ];
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as SelectionTags;
}

function property(object: unknown, key: string): unknown {
  return typeof object === 'object' && object !== null ? (object as Record<string, unknown>)[key] : undefined;
}

function attributesOfJson(json: unknown): Attributes {
  const values = (keyword: Keyword): unknown[] => {
    const key = jsonKey(keyword);
    const value = property(property(json, key) ?? property(json, key.toLowerCase()), 'Value');
    return Array.isArray(value) ? value : [value];
  };
  const text = (keyword: Keyword): string | undefined => {
    const plain = values(keyword).filter((value) => typeof value === 'string' || typeof value === 'number');
    return plain.join('\\').replaceAll('\0', '').trim() || undefined;
  };
  return {
    text,
    number: (keyword) => [Number(text(keyword))].find(Number.isFinite),
    items: (keyword) => values(keyword).map(attributesOfJson),
  };
}

/** From one instance in the DICOM JSON model (PS3.18 F.2), however thin or malformed. */
export function selectionTagsOfJson(dicomJson: unknown): SelectionTags {
  return selectionTagsOf(attributesOfJson(dicomJson));
}
