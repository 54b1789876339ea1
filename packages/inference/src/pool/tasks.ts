import type { Analysis, Refused, TriageRule } from '@hilum/core';
import type { SelectionRules, SourceImage } from '@hilum/dicom';
import type { Reading } from '../model/reading.ts';
import type { Pack } from '../pack/pack.ts';

/** What a pool's threads are started with. */
export interface ThreadSettings {
  pack?: Pack;
  /** The CNNs run on the device thread. */
  remote: boolean;
  rules: readonly TriageRule[];
  policyDigest: string;
  selection: SelectionRules;
}

/** What to make besides the analysis. */
export interface Products {
  /** A DICOM report, for DICOM input. With `capture`, a secondary capture too where a finding is flagged. */
  report?: { createdAt: Date; sopClass?: 'comprehensive-3d' | 'comprehensive'; capture?: boolean };
  /** A PNG of the image with its findings. */
  overlay?: boolean;
}

export interface DicomObject {
  bytes: Uint8Array;
  seriesUid: string;
  sopInstanceUid: string;
}

export interface Analysed {
  status: 'analysed';
  analysis: Analysis;
  source?: SourceImage;
  report?: DicomObject;
  capture?: DicomObject;
  overlay?: Uint8Array;
}

export type AnalysisOutcome = Analysed | Refused;
export type ReadingOutcome = { status: 'analysed'; reading: Reading } | Refused;
export type PreparationOutcome = { status: 'prepared'; pixels: Uint8Array } | Refused;
