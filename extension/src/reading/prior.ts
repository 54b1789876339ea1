import type { CalledFinding, Study } from '@hilum/core';
import type { UseQueryOptions } from '@tanstack/react-query';
import { dataSource, hasOrchestrator } from '../ohif/host.ts';
import type { Instance } from '../ohif/types.ts';
import { queryClient, studyQuery } from '../orchestrator/queries.ts';
import { analysedImages } from './reports.ts';
import { useReading } from './store.ts';
import { hang, loadStudy } from './studies.ts';

export type Prior = NonNullable<Study['prior']>;

/** Each costs a request, and a patient may have hundreds. */
const MAX_STUDIES_TRIED = 8;

function isSamePatient(a: Instance, b: Instance): boolean {
  const keywords = ['PatientID', 'IssuerOfPatientID', 'PatientBirthDate'] as const;
  return keywords.every((keyword) => !a[keyword] || !b[keyword] || a[keyword] === b[keyword]);
}

async function searchArchive(current: Instance): Promise<Prior | null> {
  const { PatientID, StudyDate, StudyTime } = current;
  if (!PatientID || !StudyDate) return null;
  const when = (date?: string, time?: string): string => `${date ?? ''}${time ?? ''}`;
  const found = await dataSource().query.studies.search({ patientId: PatientID, disableWildcard: true });
  const earlier = found
    .filter(({ mrn, date, time }) => mrn === PatientID && date && when(date, time) < when(StudyDate, StudyTime))
    .filter(({ modalities }) => !modalities || modalities.includes('SR'))
    .filter(({ modalities }) => !/\b(CT|MR|PT|US|NM|MG|XA)\b/.test(modalities))
    .sort((a, b) => when(b.date, b.time).localeCompare(when(a.date, a.time)));

  const visit = useReading.getState().studyUid;
  for (const { studyInstanceUid: studyUid, date, time } of earlier.slice(0, MAX_STUDIES_TRIED)) {
    if (useReading.getState().studyUid !== visit) throw new Error('The study was closed.');
    await loadStudy(studyUid);
    const images = analysedImages(useReading.getState().images, studyUid);
    if (!images[0] || !isSamePatient(images[0].instance, current)) continue;
    const analyses = images.map(({ reports }) => reports[0]!.analysis);
    const ascending = analyses.flatMap(({ findings }) => findings).sort((a, b) => a.probability - b.probability);
    const worst = new Map(ascending.map((finding) => [finding.name, finding]));
    return { studyUid, studyDate: date, studyTime: time, pack: analyses[0]!.pack, findings: [...worst.values()] };
  }
  return null;
}

async function findPrior(current: Instance): Promise<Prior | null> {
  const study = hasOrchestrator()
    ? await queryClient.query(studyQuery(current.StudyInstanceUID)).catch(() => null)
    : null;
  return study ? (study.prior ?? null) : searchArchive(current);
}

/** The patient's last analysed chest: from the orchestrator if it knows this study, or else from the archive's reports. */
export function priorQuery(current: Instance): UseQueryOptions<Prior | null> {
  return { queryKey: ['study', current.StudyInstanceUID, 'prior'], queryFn: () => findPrior(current), gcTime: 10_000 };
}

export function earlierCall(prior: Prior | null | undefined, name: string): CalledFinding | undefined {
  return prior?.findings.find((finding) => finding.name === name);
}

export function isComparing(): boolean {
  const { drawn, images, studyUid } = useReading.getState();
  const shown = Object.values(drawn);
  return images.some(
    ({ instance }) => instance.StudyInstanceUID !== studyUid && shown.includes(instance.SOPInstanceUID),
  );
}

/** Hangs the prior beside the current image, or puts it away. */
export async function toggleComparison(): Promise<void> {
  const { images, studyUid = '', drawn } = useReading.getState();
  const analysed = analysedImages(images, studyUid);
  const current =
    analysed.find(({ instance }) => Object.values(drawn).includes(instance.SOPInstanceUID)) ?? analysed[0];
  if (!current) return;
  if (isComparing()) return hang([current]);

  const prior = await queryClient.query(priorQuery(current.instance));
  if (!prior) throw new Error('This patient has no earlier analysed chest.');
  await loadStudy(prior.studyUid);
  if (useReading.getState().studyUid !== studyUid) return;
  const [earlier] = analysedImages(useReading.getState().images, prior.studyUid);
  if (!earlier) throw new Error('The archive no longer holds the earlier study with its report.');
  return hang([current, earlier]);
}
