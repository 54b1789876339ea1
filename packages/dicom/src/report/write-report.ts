import type { Analysis } from '@hilum/core';
import type { SourceImage } from '../source-image.ts';
import { dcm } from './codes.ts';
import { template } from './content-items.ts';
import { contentTree } from './content-tree.ts';
import { encodeFile, encodeItem } from './encoding.ts';
import { MANUFACTURER, PRIVATE_SCHEME } from './record-format.ts';
import { resultHeader, sourceReference, type WrittenResult } from './result-header.ts';
import { reportUids } from './uids.ts';

const REPORT_SOP_CLASSES = {
  'comprehensive-3d': '1.2.840.10008.5.1.4.1.1.88.34',
  comprehensive: '1.2.840.10008.5.1.4.1.1.88.33',
} as const;

export interface ReportOptions {
  createdAt: Date;
  /** `comprehensive` is for archives that refuse the default. */
  sopClass?: keyof typeof REPORT_SOP_CLASSES;
}

/** A TID 1500 measurement report. The same arguments give the same bytes. */
export function writeReport(
  analysis: Analysis,
  source: SourceImage,
  { createdAt, sopClass = 'comprehensive-3d' }: ReportOptions,
): WrittenResult {
  const uids = reportUids(source, analysis).report;
  const reference = sourceReference(source);
  const series = encodeItem({ SeriesInstanceUID: source.seriesUid, ReferencedSOPSequence: [reference] });
  const bytes = encodeFile({
    ...resultHeader(analysis, source, uids, createdAt),
    SOPClassUID: REPORT_SOP_CLASSES[sopClass],
    Modality: 'SR',
    SeriesNumber: '9001',
    SeriesDescription: 'Hilum AI report (research use only)',
    CodingSchemeIdentificationSequence: [
      encodeItem({ CodingSchemeDesignator: PRIVATE_SCHEME, CodingSchemeResponsibleOrganization: MANUFACTURER }),
    ],
    ReferencedPerformedProcedureStepSequence: [],
    PerformedProcedureCodeSequence: [],
    CurrentRequestedProcedureEvidenceSequence: [
      encodeItem({ StudyInstanceUID: source.studyUid, ReferencedSeriesSequence: [series] }),
    ],
    CompletionFlag: 'COMPLETE',
    VerificationFlag: 'UNVERIFIED',
    PreliminaryFlag: 'PRELIMINARY',
    ValueType: 'CONTAINER',
    ConceptNameCodeSequence: [dcm('126000', 'Imaging Measurement Report')],
    ContinuityOfContent: 'SEPARATE',
    ...template('1500'),
    ContentSequence: contentTree(analysis, uids.sopInstanceUid, reference),
  });
  return { bytes, ...uids };
}
