import type { Finding } from '@hilum/core';
import { create } from 'zustand';
import { findingsOf, type Contents, type DatedReport, type StudyImage } from './reports.ts';

export const RADIOGRAPHS = ['CR', 'DX'];

/** One visit to one study. */
export interface Reading extends Contents {
  studyUid?: string;
  /** Its metadata has come, or has failed to. */
  loaded?: true;
  /** The SOP Instance UID of the image that each viewport has drawn. */
  drawn: Readonly<Record<string, string | undefined>>;
  activeViewportId?: string;
  /** The images that have been on screen, and when the last of them first was. */
  seen: readonly string[];
  lastShownAt: number;
  /** The images that could not be loaded. */
  failed: readonly string[];
  /** How many loads of late images or reports are under way. */
  catchingUp: number;
  leaving: boolean;
  /** Where the reader has picked an older report: its UID, by image. */
  picked: Readonly<Record<string, string | undefined>>;
  selected?: string;
  revealed: boolean;
  overlaid: boolean;
  unfolded: boolean;
  membersShown: boolean;
  keysShown: boolean;
}

export const useReading = create<Reading>(() => ({
  images: [],
  unreadable: [],
  drawn: {},
  seen: [],
  lastShownAt: 0,
  failed: [],
  catchingUp: 0,
  leaving: false,
  picked: {},
  revealed: false,
  overlaid: true,
  unfolded: false,
  membersShown: false,
  keysShown: false,
}));

/** A press made while the study loads, or is being left, must not mark one that nobody has seen. */
export function canFinish({ images, studyUid, seen, leaving, catchingUp }: Reading): boolean {
  const wasSeen = ({ instance }: StudyImage): boolean =>
    instance.StudyInstanceUID === studyUid && seen.includes(instance.SOPInstanceUID);
  return !leaving && catchingUp === 0 && images.some(wasSeen);
}

/** The study's radiographs that the reader has yet to look at. */
export function unseenImages({ images, studyUid, seen, failed }: Reading): StudyImage[] {
  return images.filter(
    ({ instance: { StudyInstanceUID, SOPInstanceUID, Modality = '' } }) =>
      StudyInstanceUID === studyUid &&
      RADIOGRAPHS.includes(Modality) &&
      !seen.includes(SOPInstanceUID) &&
      !failed.includes(SOPInstanceUID),
  );
}

export function imageIn(reading: Reading, viewportId = reading.activeViewportId): StudyImage | undefined {
  const uid = viewportId === undefined ? undefined : reading.drawn[viewportId];
  return reading.images.find(({ instance }) => instance.SOPInstanceUID === uid);
}

export function reportIn(reading: Reading, viewportId?: string): DatedReport | undefined {
  const image = imageIn(reading, viewportId);
  const picked = image && reading.picked[image.instance.SOPInstanceUID];
  return image?.reports.find(({ sopInstanceUid }) => sopInstanceUid === picked) ?? image?.reports[0];
}

/** The findings that the panel lists for the active viewport. */
function listedFindings(reading: Reading): Finding[] {
  const report = reportIn(reading);
  if (!report || !reading.revealed) return [];
  const { flagged, absent } = findingsOf(report);
  return reading.unfolded ? [...flagged, ...absent] : flagged;
}

export function selectedFinding(reading: Reading): Finding | undefined {
  const listed = listedFindings(reading);
  return listed.find(({ name }) => name === reading.selected) ?? listed[0];
}

export function stepFinding(by: number): void {
  const reading = useReading.getState();
  const listed = listedFindings(reading);
  const at = listed.indexOf(selectedFinding(reading)!);
  useReading.setState({ selected: listed.at((at + by) % listed.length)?.name });
}

/** Every viewport shows the selected finding from its own image's report, so that like is compared with like. */
export function overlaidFinding(reading: Reading, viewportId: string): Finding | undefined {
  const report = reportIn(reading, viewportId);
  if (!report || !reading.revealed || !reading.overlaid) return undefined;
  const { flagged } = findingsOf(report);
  const selected = selectedFinding(reading);
  return selected ? flagged.find(({ name }) => name === selected.name) : flagged[0];
}
