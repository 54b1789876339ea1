import {
  DicomWebError,
  jsonText,
  jsonValues,
  selectImage,
  UID_TAGS,
  validTime,
  type DicomJson,
  type DicomWebClient,
} from '@hilum/dicom';
import { dayOf, daysFrom, dicomDay } from '../days.ts';

const MODALITIES = '00080061';
const INSTANCE_COUNT = '00201208';
const STUDY_TIME = '00080030';
/** Patient ID and Accession Number. */
const FILING = ['00100020', '00080050'];

export interface FoundStudy {
  studyUid: string;
  instances: number | undefined;
  /** Changes when the archive moves the study to another patient or order. */
  filing: string;
}

function mayHoldRadiograph(study: DicomJson): boolean {
  const modalities = jsonValues(study, MODALITIES).flatMap((value) => String(value).split('\\'));
  return modalities.length === 0 || modalities.some((Modality) => selectImage({ Modality }) === undefined);
}

/** A cap on a whole search, as Orthanc's LimitFindResults is, shows only in a round count. Orthanc gives one more. */
function looksCapped(count: number): boolean {
  return count >= 25 && count % 25 <= 1;
}

/** No offset reaches past such a cap, so the search is repeated on each side of its median time. A study may come twice. */
async function* studiesOf(archive: DicomWebClient, StudyDate: string, from = '', to = ''): AsyncGenerator<DicomJson> {
  const narrowed = from + to !== '';
  const query = { StudyDate, ...(narrowed && { StudyTime: `${from}-${to}` }) };
  const times: string[] = [];
  let count = 0;
  try {
    for await (const study of archive.searchStudies({ ...query, includefield: [MODALITIES, INSTANCE_COUNT] })) {
      const time = validTime(jsonText(study, STUDY_TIME) ?? '');
      if (time) times.push(time.slice(0, 6).padEnd(6, '0'));
      count++;
      yield study;
    }
  } catch (error) {
    // An archive that cannot match times must not stall on a day whose count is round by chance.
    if (narrowed && error instanceof DicomWebError && error.status === 400) return;
    throw error;
  }
  const within = times.filter((time) => time >= from && (!to || time <= to));
  const inner = within.filter((time) => time !== from && time !== to).sort();
  const median = inner[inner.length >> 1];
  if (!looksCapped(count) || within.length < times.length || !median) return;
  yield* studiesOf(archive, StudyDate, from, median);
  yield* studiesOf(archive, StudyDate, median, to);
}

/**
 * One search for each of `dates`, since a range of dates would change what a range of times means (PS3.4 C.2.2.2.5).
 * Modalities are sifted here: asked to match ModalitiesInStudy, Orthanc 1.10 gives nothing past the first page.
 */
export async function* radiographStudies(archive: DicomWebClient, dates: Iterable<string>): AsyncGenerator<FoundStudy> {
  for (const date of dates) {
    const seen = new Set<string>();
    for await (const study of studiesOf(archive, date)) {
      const studyUid = jsonText(study, UID_TAGS.study)!;
      if (seen.has(studyUid) || !mayHoldRadiograph(study)) continue;
      seen.add(studyUid);
      const instances = Number(jsonText(study, INSTANCE_COUNT)) || undefined;
      yield { studyUid, instances, filing: FILING.map((tag) => jsonText(study, tag)).join('\\') };
    }
  }
}

/** Day by day, from one YYYY-MM-DD to another, both included. */
export async function* studiesBetween(
  archive: DicomWebClient,
  from: string,
  to: string,
): AsyncGenerator<{ day: string; studyUids: string[] }> {
  for (const time of daysFrom(Date.parse(from), Date.parse(to))) {
    const studyUids: string[] = [];
    for await (const { studyUid } of radiographStudies(archive, [dicomDay(time)])) studyUids.push(studyUid);
    yield { day: dayOf(time), studyUids };
  }
}
