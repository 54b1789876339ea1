import { jsonText, jsonValues, selectImage, UID_TAGS, type DicomJson, type DicomWebClient } from '@hilum/dicom';

export const DAY_MS = 86_400_000;
const MODALITIES = '00080061';
const INSTANCE_COUNT = '00201208';

export function dicomDay(time: number): string {
  return new Date(time).toISOString().slice(0, 10).replaceAll('-', '');
}

function mayHoldRadiograph(study: DicomJson): boolean {
  const modalities = jsonValues(study, MODALITIES).flatMap((value) => String(value).split('\\'));
  return modalities.length === 0 || modalities.some((Modality) => selectImage({ Modality }) === undefined);
}

/** Modalities are sifted here: asked to match ModalitiesInStudy, Orthanc 1.10 gives nothing past the first page. */
export async function* radiographStudies(
  archive: DicomWebClient,
  StudyDate: string,
): AsyncGenerator<{ studyUid: string; instances: number | undefined }> {
  for await (const study of archive.searchStudies({ StudyDate, includefield: [MODALITIES, INSTANCE_COUNT] })) {
    const instances = Number(jsonText(study, INSTANCE_COUNT)) || undefined;
    if (mayHoldRadiograph(study)) yield { studyUid: jsonText(study, UID_TAGS.study)!, instances };
  }
}

/** From one YYYY-MM-DD to another, both included. Day by day, so that no search meets an archive's cap on results. */
export async function* studiesBetween(archive: DicomWebClient, from: string, to: string): AsyncGenerator<string> {
  for (let day = Date.parse(from); day <= Date.parse(to); day += DAY_MS) {
    for await (const { studyUid } of radiographStudies(archive, dicomDay(day))) yield studyUid;
  }
}
