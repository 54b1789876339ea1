import fc from 'fast-check';
import { selectImage } from './select-image.ts';
import { SELECTION_FIELDS, selectionTagsOfJson } from './selection-tags.ts';

const each = (keyword, values, more = {}) => values.map((value) => ({ [keyword]: value, ...more }));
const STORAGE = '1.2.840.10008.5.1.4.1.1';
const born = (PatientBirthDate, StudyDate) => ({ PatientBirthDate, StudyDate });

const OUTCOMES = {
  taken: [
    {},
    ...each('Modality', ['CR', 'dx ', 'OT', 'Röntgen', '???']),
    ...each('SOPClassUID', [`${STORAGE}.1`, `${STORAGE}.1.1`, `${STORAGE}.7`, '1.2.3', 'junk']),
    { SOPClassUID: `${STORAGE}.12.2`, Modality: 'DX' },
    ...each('BodyPartExamined', ['Thorax', 'TÓRAX', 'CHESTABDOMEN', 'Грудная клетка', '胸部', 'RIBCAGE', 'UNKNOWN']),
    ...each('ViewPosition', ['p.a.', 'A-P', 'ap liegend', 'POSTEROANTERIOR', 'face', 'xx']),
    ...each('SeriesDescription', ['Chest PA and LAT', 'Thorax p.-a. + seitlich', '胸部正侧位', 'Face', 'Bilateral']),
    { ViewPosition: 'PA', SeriesDescription: 'Lateral' },
    { BodyPartExamined: 'CHEST', SeriesDescription: 'Abdomen' },
    { StudyDescription: 'Chest, portable', SeriesDescription: 'Head up' },
    ...each('PatientAge', ['016Y', '16', '68 years', '200M', '000Y', '0', 'adult', '-3']),
    born('20100301', '20260301'),
    ...each('PatientAge', ['45 y.o.', '16Y2M', '70歳', '19650101']),
    { PatientBirthDate: '19950101' },
    born('19000101', '19000101'),
    born('20300101', '20260301'),
    { ...born('20260101', '20260301'), PatientAge: '050Y' },
    ...each('PatientSpeciesDescription', ['Homo sapiens', 'Mensch', 'n/a']),
    { Manufacturer: 'Hilumed GmbH', NumberOfFrames: 1, Rows: 128, Columns: 128 },
  ],
  'own-output': [{ Manufacturer: 'Hilum', Modality: 'SR' }],
  'no-pixels': [
    { Modality: 'SR' },
    ...each('SOPClassUID', [`${STORAGE}.88.34`, `${STORAGE}.11.1`, `${STORAGE}.481.5`]),
  ],
  'other-modality': [...each('Modality', ['CT', 'mr', 'MG']), { SOPClassUID: `${STORAGE}.1.2`, Modality: '?' }],
  'multi-frame': [{ NumberOfFrames: 2 }],
  'for-processing': [{ SOPClassUID: `${STORAGE}.1.1.1` }, { PresentationIntentType: 'for_processing' }],
  'other-body-part': [
    ...each('BodyPartExamined', ['HAND', 'TSPINE', 'Thoracic spine', 'Brustwirbelsäule', 'Hüfte', 'ABDOMEN', '胸椎']),
    { BodyPartExamined: 'OTHER', AnatomicRegionSequence: 'Knee' },
    { SeriesDescription: 'Pelvis AP' },
  ],
  'lateral-view': [
    ...each('ViewPosition', ['LL', 'rl', 'lat.', 'seitlich', 'Profil', '側面', 'боковая']),
    ...each('SeriesDescription', ['Chest LAT', 'Thorax seitl.'], { ViewPosition: '' }),
    { ViewCodeSequence: 'left lateral', SeriesDescription: 'PA and lateral' },
  ],
  'not-frontal-chest': [{ ViewPosition: 'RLO' }, { ViewCodeSequence: 'right anterior oblique' }],
  'not-human': [{ PatientSpeciesCodeSequence: 'Felis catus' }, { AnatomicalOrientationType: 'QUADRUPED' }],
  child: [
    ...each('PatientAge', ['015Y', '10', '006M', '3 weeks', '000D', '7 Jahre', '12 ans']),
    ...each('PatientAge', ['5 y.o.', '6 months old', '3Y6M', '0Y6M', '1,5 J', '0010Y', '9 лет', '１０歳', '8ヶ月']),
    born('31.12.2015', '20260301'),
    born('12/31/2015', '2026-03-01 10:00'),
    { PatientBirthDate: '19950101', AcquisitionDate: '20000101' },
    { PatientBirthDate: `${new Date().getFullYear() - 3}0101` },
    born('20100302', '20260301'),
    born('2026-03-01', '20260301'),
    { ...born('20251101', '20260301'), PatientAge: '000Y' },
  ],
  'too-small': [{ Rows: 127, Columns: 2000 }],
};

describe.each(Object.entries(OUTCOMES))('%s', (outcome, cases) => {
  test.each(cases)('%j', (tags) => expect(selectImage(tags)?.code ?? 'taken').toBe(outcome));
});

test('the least age is a rule', () => {
  expect(selectImage({ PatientAge: '002D' }, { minAgeYears: 0 })).toBeUndefined();
  expect(selectImage({ PatientAge: '017Y' }, { minAgeYears: 18 }).code).toBe('child');
});

test('DICOM JSON gives the same tags as a file', () => {
  const json = {
    '00080060': { vr: 'CS', Value: ['DX'] },
    '0008103e': { vr: 'LO', Value: ['Chest '] },
    '00180015': { vr: 'CS' },
    '00280008': { vr: 'IS', Value: ['2'] },
    '00280010': { vr: 'US', Value: [2000] },
    '00540220': { vr: 'SQ', Value: [{ '00080104': { vr: 'LO', Value: ['lateral'] } }] },
  };
  expect(selectionTagsOfJson(json)).toEqual({
    Modality: 'DX',
    SeriesDescription: 'Chest',
    NumberOfFrames: 2,
    Rows: 2000,
    ViewCodeSequence: 'lateral',
  });
});

test('no JSON makes selection throw, and no message repeats a tag', () => {
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom('CT Doe', 'KNEE Doe', 'LL Doe', 'dog Doe', '3'));
  const json = fc.dictionary(
    fc.constantFrom(...SELECTION_FIELDS),
    fc.oneof(value, fc.record({ Value: fc.array(value) })),
  );
  fc.assert(
    fc.property(fc.oneof(json, fc.jsonValue()), (instance) => {
      expect(selectImage(selectionTagsOfJson(instance))?.message ?? '').not.toMatch(/\bdoe\b/i);
    }),
    { seed: 5, numRuns: 300 },
  );
});
