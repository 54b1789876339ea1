import { refused, type Reason, type Refused, type StudyDetails } from '@hilum/core';
import {
  derivedUid,
  jsonText,
  SELECTION_FIELDS,
  selectImage,
  selectionTagsOfJson,
  UID_TAGS,
  type DicomJson,
  type DicomWebClient,
  type SelectionRules,
} from '@hilum/dicom';
import { isUid } from './arrivals.ts';

export interface ListedImage {
  seriesUid: string;
  sopInstanceUid: string;
  device: string;
  /** Set where the tags alone rule the image out. */
  refusal?: Refused;
}

export interface Listing {
  details: StudyDetails;
  images: ListedImage[];
}

const PATIENT_TAGS = {
  name: '00100010',
  id: '00100020',
  issuer: '00100021',
  birthDate: '00100030',
  sex: '00100040',
  age: '00101010',
};
const STUDY_TAGS = {
  accessionNumber: '00080050',
  description: '00081030',
  studyDate: '00080020',
  studyTime: '00080030',
};
/** Manufacturer, Manufacturer's Model Name and Station Name. */
const DEVICE_TAGS = ['00080070', '00081090', '00081010'];
const DETAIL_FIELDS = [...Object.values(PATIENT_TAGS), ...Object.values(STUDY_TAGS)];
const FIELDS = [...new Set([...SELECTION_FIELDS, ...DETAIL_FIELDS, ...DEVICE_TAGS])];

const BAD_UID: Reason = { code: 'corrupt-header', message: 'The archive lists this image without valid UIDs.' };

const OTHER_PATIENT: Reason = {
  code: 'other-patient',
  message: "An image in this study is another patient's, and has been left out. Correct it in the archive.",
};

/** No setting, pack or correction would make it one. */
export function isNoRadiograph(reason?: Reason | null): boolean {
  return ['no-pixels', 'other-modality', 'own-output'].includes(reason?.code ?? '');
}

/** A value that keeps to its VR has at most 64 characters and none for control (PS3.5 6.2). */
function textOf(datasets: DicomJson[], tag: string): string | undefined {
  const text = datasets.map((dataset) => jsonText(dataset, tag)).find(Boolean);
  return text?.slice(0, 128).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
}

/** Empty if the dataset names none. */
function patientIdOf(dataset: DicomJson): string {
  return textOf([dataset], PATIENT_TAGS.id)?.trim() ?? '';
}

function detailsOf(datasets: DicomJson[]): StudyDetails {
  const read = (tags: Record<string, string>): Record<string, string | undefined> =>
    Object.fromEntries(Object.entries(tags).map(([name, tag]) => [name, textOf(datasets, tag)]));
  return { patient: read(PATIENT_TAGS), ...read(STUDY_TAGS) };
}

function imageOf(instance: DicomJson, rules: SelectionRules): ListedImage {
  const uids = [UID_TAGS.series, UID_TAGS.instance].map((tag) => jsonText(instance, tag) ?? '');
  const [seriesUid, sopInstanceUid] = uids.map((uid) => (isUid(uid) ? uid : derivedUid(uid))) as [string, string];
  const reason = selectImage(selectionTagsOfJson(instance), rules) ?? (uids.every(isUid) ? undefined : BAD_UID);
  const device =
    DEVICE_TAGS.flatMap((tag) => textOf([instance], tag)?.slice(0, 64) ?? []).join(' · ') || 'Unknown device';
  return { seriesUid, sopInstanceUid, device, refusal: reason && refused(reason) };
}

/**
 * Undefined for a study that the archive does not have. A device that reuses a study's UID puts two patients in one study.
 * It then stays that of `knownPatientId`, or goes to the first, and the other's images are refused.
 */
export async function listStudy(
  archive: DicomWebClient,
  studyUid: string,
  rules: SelectionRules,
  knownPatientId = '',
): Promise<Listing | undefined> {
  const instances = await archive.studyInstances(studyUid, { includefield: FIELDS });
  if (instances.length === 0) return undefined;
  const images = instances.map((instance) => imageOf(instance, rules));
  const sources = instances.filter((_, index) => images[index]!.refusal?.reason.code !== 'own-output');
  const ids = sources.map(patientIdOf).filter(Boolean);
  const patientId = ids.find((id) => id === knownPatientId.trim()) ?? ids[0];
  const strays = new Set(sources.filter((instance) => !['', patientId].includes(patientIdOf(instance))));
  for (const [index, instance] of instances.entries()) {
    const image = images[index]!;
    if (strays.has(instance) && !isNoRadiograph(image.refusal?.reason)) image.refusal = refused(OTHER_PATIENT);
  }
  let details = detailsOf(sources.length > 0 ? sources.filter((instance) => !strays.has(instance)) : instances);
  if (!details.patient.id && !details.patient.name) {
    // PS3.18 10.6.3.3.3: a search within a study need not return the study's own attributes.
    for await (const study of archive.searchStudies({ [UID_TAGS.study]: studyUid, includefield: DETAIL_FIELDS })) {
      if (jsonText(study, UID_TAGS.study) === studyUid) details = detailsOf([study, ...instances]);
      break;
    }
  }
  return { details, images };
}
