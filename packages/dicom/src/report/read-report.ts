import { analysisSchema, type Analysis } from '@hilum/core';
import type { SourceImage } from '../source-image.ts';
import {
  ANALYSIS_RECORD,
  decodeRecord,
  FINDING_RECORD,
  HEAT_MAP_RECORD,
  PRIVATE_SCHEME,
  RECORDS,
} from './record-format.ts';

export { MANUFACTURER } from './record-format.ts';

export interface Report {
  analysis: Analysis;
  source: Omit<SourceImage, 'attributes'>;
  /** Of the report itself. */
  sopInstanceUid: string;
}

/** Hilum wrote the report, but this release cannot read it. */
export class UnreadableReport extends Error {}

type Dataset = Partial<Record<string, unknown>>;

/** Naturalising leaves a sequence of one item as an array or as the item, depending on the version of dcmjs. */
function items(dataset: Dataset | undefined, keyword: string): Dataset[] {
  const value = dataset?.[keyword];
  const all: unknown[] = Array.isArray(value) ? value : [value];
  return all.filter((item): item is Dataset => typeof item === 'object' && item !== null);
}

function childrenNamed(parent: Dataset, codeValue: string): Dataset[] {
  return items(parent, 'ContentSequence').filter((child) => {
    const [name] = items(child, 'ConceptNameCodeSequence');
    return name?.CodingSchemeDesignator === PRIVATE_SCHEME && name.CodeValue === codeValue;
  });
}

function required(dataset: Dataset | undefined, keyword: string): string {
  const value = dataset?.[keyword];
  if (typeof value !== 'string') throw new Error(`${keyword} is missing.`);
  return value;
}

function recordOf(item: Dataset): object {
  return decodeRecord(required(item, 'TextValue'));
}

function findingOf(item: Dataset): object {
  const [heatMap] = childrenNamed(item, HEAT_MAP_RECORD);
  return { ...recordOf(item), ...(heatMap && { heatMap: recordOf(heatMap) }) };
}

function sourceOf(dataset: Dataset): Report['source'] {
  const [study] = items(dataset, 'CurrentRequestedProcedureEvidenceSequence');
  const [series] = items(study, 'ReferencedSeriesSequence');
  const [image] = items(series, 'ReferencedSOPSequence');
  return {
    studyUid: required(study, 'StudyInstanceUID'),
    seriesUid: required(series, 'SeriesInstanceUID'),
    sopInstanceUid: required(image, 'ReferencedSOPInstanceUID'),
    sopClassUid: required(image, 'ReferencedSOPClassUID'),
  };
}

/**
 * Reads a dataset as dcmjs naturalises it, which is what OHIF holds at `displaySet.instance`. Gives undefined for
 * anything but a report of Hilum's, and throws `UnreadableReport` for one that is damaged or of a later format.
 */
export function readReport(dataset: object): Report | undefined {
  const [records] = childrenNamed(dataset, RECORDS);
  if (!records) return undefined;
  const [analysis] = childrenNamed(records, ANALYSIS_RECORD);
  if (!analysis) throw new UnreadableReport('The report is in a format that needs a later release of Hilum.');
  try {
    const findings = childrenNamed(records, FINDING_RECORD).map(findingOf);
    return {
      analysis: analysisSchema.parse({ ...recordOf(analysis), findings }),
      source: sourceOf(dataset),
      sopInstanceUid: required(dataset, 'SOPInstanceUID'),
    };
  } catch (cause) {
    throw new UnreadableReport('The report is damaged, or the archive has left part of it out.', { cause });
  }
}
