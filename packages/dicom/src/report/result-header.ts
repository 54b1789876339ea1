import type { Analysis } from '@hilum/core';
import type { SourceImage } from '../source-image.ts';
import { dcm } from './codes.ts';
import { encodeItem, reused, type Attributes, type Item } from './encoding.ts';
import { MANUFACTURER } from './record-format.ts';
import type { ResultUids } from './uids.ts';
import { age, date, fitted, localDateAndTime, personName, printable, sex, time } from './values.ts';

export interface WrittenResult extends ResultUids {
  bytes: Uint8Array;
}

/** The name and the ID are never shortened: an archive files the result by them, and a changed one is another patient. */
function patientAndStudy({ attributes, studyUid }: SourceImage): Attributes {
  const found = (keyword: keyof SourceImage['attributes']): string => printable(attributes[keyword] ?? '');
  return {
    PatientName: found('PatientName'),
    PatientID: found('PatientID'),
    IssuerOfPatientID: fitted(found('IssuerOfPatientID'), 64) || undefined,
    PatientBirthDate: date(found('PatientBirthDate')),
    PatientSex: sex(found('PatientSex')),
    PatientAge: age(found('PatientAge')),
    StudyInstanceUID: studyUid,
    StudyDate: date(found('StudyDate')),
    StudyTime: time(found('StudyTime')),
    StudyID: whole(found('StudyID'), 16),
    StudyDescription: fitted(found('StudyDescription'), 64) || undefined,
    AccessionNumber: whole(found('AccessionNumber'), 16),
    ReferringPhysicianName: personName(found('ReferringPhysicianName')),
  };
}

/** Part of an identifier could be the whole of someone else's, so one that does not fit is left empty. */
function whole(identifier: string, limit: number): string {
  return fitted(identifier, limit) === identifier ? identifier : '';
}

export function modelName(text: string): string {
  return fitted(text, 64) || 'Unknown';
}

const contributingEquipment = reused((name: string, version: string) =>
  encodeItem({
    Manufacturer: MANUFACTURER,
    ManufacturerModelName: modelName(name),
    SoftwareVersions: modelName(version),
    PurposeOfReferenceCodeSequence: [dcm('109102', 'Processing Equipment')],
  }),
);

export function sourceReference(source: SourceImage): Item {
  return encodeItem({ ReferencedSOPClassUID: source.sopClassUid, ReferencedSOPInstanceUID: source.sopInstanceUid });
}

/** What a report and a secondary capture have in common. */
export function resultHeader(
  { pack, findings }: Analysis,
  source: SourceImage,
  uids: ResultUids,
  createdAt: Date,
): Attributes & { SOPInstanceUID: string } {
  const [day, moment] = localDateAndTime(createdAt);
  const texts = [...Object.values(source.attributes), pack.name, pack.version, ...findings.map(({ name }) => name)];
  return {
    // Older systems know no UTF-8, so it is declared only where it is needed.
    SpecificCharacterSet: /[^ -~]/.test(texts.join('')) ? 'ISO_IR 192' : undefined,
    ...patientAndStudy(source),
    SOPInstanceUID: uids.sopInstanceUid,
    SeriesInstanceUID: uids.seriesUid,
    InstanceNumber: '1',
    SeriesDate: day,
    SeriesTime: moment,
    ContentDate: day,
    ContentTime: moment,
    Manufacturer: MANUFACTURER,
    ManufacturerModelName: modelName(pack.name),
    SoftwareVersions: modelName(pack.version),
    ContributingEquipmentSequence: [contributingEquipment(pack.name, pack.version)],
  };
}
