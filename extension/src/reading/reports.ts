import { byImportance, comparePriority, messageOf, type Finding } from '@hilum/core';
import { MANUFACTURER, readReport, type Report } from '@hilum/dicom/report-reader';
import type { DisplaySet, Instance } from '../ohif/types.ts';
import { triageRules } from '../orchestrator/queries.ts';

export interface DatedReport extends Report {
  /** DICOM's DA and TM. */
  date: string;
  time: string;
}

export interface StudyImage {
  instance: Instance;
  displaySetUid: string;
  /** Newest first. There are several after a change of pack or rules. */
  reports: DatedReport[];
}

export interface Contents {
  images: StudyImage[];
  unreadable: { studyUid: string; message: string }[];
}

const parsed = new WeakMap<Instance, DatedReport | string | undefined>();

/** A report, or why it cannot be read, or undefined for anything that is not a report of Hilum's. */
function parse(instance: Instance): DatedReport | string | undefined {
  if (!parsed.has(instance)) {
    try {
      const report = readReport(instance);
      parsed.set(instance, report && { ...report, date: instance.ContentDate ?? '', time: instance.ContentTime ?? '' });
    } catch (error) {
      parsed.set(instance, messageOf(error));
    }
  }
  return parsed.get(instance);
}

export function isResult(instance: Instance): boolean {
  return instance.Manufacturer === MANUFACTURER || parse(instance) !== undefined;
}

/** Pairs each image that OHIF has loaded with the reports that cite it. */
export function contentsOf(displaySets: readonly DisplaySet[]): Contents {
  const reports: DatedReport[] = [];
  const unreadable: Contents['unreadable'] = [];
  for (const instance of displaySets.flatMap(({ instances = [] }) => instances)) {
    const result = parse(instance);
    if (typeof result === 'string') unreadable.push({ studyUid: instance.StudyInstanceUID, message: result });
    else if (result) reports.push(result);
  }
  reports.sort((a, b) => (b.date + b.time).localeCompare(a.date + a.time));

  const images = displaySets
    .filter(({ numImageFrames }) => numImageFrames)
    .flatMap(({ instances = [], displaySetInstanceUID }) =>
      instances.map((instance) => ({
        instance,
        displaySetUid: displaySetInstanceUID,
        reports: reports.filter(
          ({ source }) =>
            source.sopInstanceUid === instance.SOPInstanceUID && source.studyUid === instance.StudyInstanceUID,
        ),
      })),
    );
  return { images, unreadable };
}

export function findingsOf({ analysis }: Report): { flagged: Finding[]; absent: Finding[] } {
  const ordered = byImportance(analysis.findings, triageRules());
  return {
    flagged: ordered.filter(({ call }) => call !== 'absent'),
    absent: ordered.filter(({ call }) => call === 'absent'),
  };
}

/** A study's analysed images, the one to look at first leading. */
export function analysedImages(images: readonly StudyImage[], studyUid: string): StudyImage[] {
  return images
    .filter(({ instance, reports }) => instance.StudyInstanceUID === studyUid && reports.length > 0)
    .sort(
      ({ reports: [a] }, { reports: [b] }) =>
        comparePriority(a!.analysis.priority, b!.analysis.priority) ||
        findingsOf(b!).flagged.length - findingsOf(a!).flagged.length,
    );
}
