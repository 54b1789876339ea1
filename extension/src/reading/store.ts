import type { Finding } from '@hilum/core';
import { create } from 'zustand';
import { findingsOf, type Contents, type DatedReport, type StudyImage } from './reports.ts';

/** One visit to one study. */
export interface Reading extends Contents {
  studyUid?: string;
  /** Its metadata has come, or has failed to. */
  loaded?: true;
  /** The SOP Instance UID of the image that each viewport has drawn. */
  drawn: Readonly<Record<string, string | undefined>>;
  activeViewportId?: string;
  imageFailed?: true;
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
  picked: {},
  revealed: false,
  overlaid: true,
  unfolded: false,
  membersShown: false,
  keysShown: false,
}));

/** An image of the study being read is on screen. */
export function hasDrawn(reading: Reading): boolean {
  const shows = (viewportId: string): boolean =>
    imageIn(reading, viewportId)?.instance.StudyInstanceUID === reading.studyUid;
  return Object.keys(reading.drawn).some(shows);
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
export function listedFindings(reading: Reading): Finding[] {
  const report = reportIn(reading);
  if (!report || !reading.revealed) return [];
  const { flagged, absent } = findingsOf(report);
  return reading.unfolded ? [...flagged, ...absent] : flagged;
}

export function selectedFinding(reading: Reading): Finding | undefined {
  const listed = listedFindings(reading);
  return listed.find(({ name }) => name === reading.selected) ?? listed[0];
}

/** Every viewport shows the selected finding from its own image's report, so that like is compared with like. */
export function overlaidFinding(reading: Reading, viewportId: string): Finding | undefined {
  const report = reportIn(reading, viewportId);
  if (!report || !reading.revealed || !reading.overlaid) return undefined;
  const { flagged } = findingsOf(report);
  const selected = selectedFinding(reading);
  return selected ? flagged.find(({ name }) => name === selected.name) : flagged[0];
}
