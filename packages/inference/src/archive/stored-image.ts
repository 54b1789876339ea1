import { refused, refusedBy, type Analysis, type Refused } from '@hilum/core';
import { DicomWebError, readReportBytes, UnreadableReport, type DicomWebClient, type InstanceRef } from '@hilum/dicom';
import type { AnalysisPool } from '../pool/analysis-pool.ts';
import type { AnalysisOutcome, Products } from '../pool/tasks.ts';

export interface StoredImageOptions extends Products {
  /** Send `report`, and its secondary capture if there is one, back to the archive. */
  store: boolean;
  /** Hears the analysis before the archive is asked to take it, which may fail. */
  beforeStore?: (analysis: Analysis) => void;
}

/** The outcome for anything thrown while working on an image in an archive. */
export function refusedByArchive(error: unknown): Refused {
  if (!(error instanceof DicomWebError)) return refusedBy(error);
  return refused({ code: error.overLimit ? 'over-limit' : 'archive-error', message: error.message });
}

/** Undefined unless the archive gives back this very report, whole. */
export async function earlierResult(
  client: DicomWebClient,
  report: InstanceRef,
): Promise<{ analysis: Analysis; bytes: Uint8Array } | undefined> {
  try {
    const bytes = await client.retrieve(report);
    const found = readReportBytes(bytes);
    return found?.sopInstanceUid === report.sopInstanceUid ? { analysis: found.analysis, bytes } : undefined;
  } catch (error) {
    if (error instanceof UnreadableReport || (error instanceof DicomWebError && error.notFound)) return undefined;
    throw error;
  }
}

/** An archive that takes no secondary captures, or none so large, must still get the report. */
async function refusalOf(storing: Promise<void>): Promise<string | undefined> {
  try {
    await storing;
    return undefined;
  } catch (error) {
    if (error instanceof DicomWebError && !error.transient) return error.message;
    throw error;
  }
}

/**
 * Fetches an image, analyses it and stores the report. Repeating it is harmless: where the archive already holds the
 * report, that one is the result. What is wrong with the image is an outcome; a `DicomWebError` is thrown.
 */
export async function analyseStoredImage(
  client: DicomWebClient,
  pool: AnalysisPool,
  image: InstanceRef,
  { store, beforeStore, ...products }: StoredImageOptions,
): Promise<AnalysisOutcome & { captureRefusal?: string }> {
  const outcome = await pool.analyse(await client.retrieve(image), products, { handOver: true });
  if (outcome.status !== 'analysed') return outcome;
  const { source, report, capture } = outcome;
  if (source?.sopInstanceUid !== image.sopInstanceUid) {
    return refused({
      code: 'archive-error',
      message: "The file's SOP Instance UID is malformed, or is not the one that the archive listed.",
    });
  }
  if (!store || !report) return outcome;
  beforeStore?.(outcome.analysis);

  const earlier = await earlierResult(client, { ...report, studyUid: source.studyUid });
  if (earlier) return { ...outcome, analysis: earlier.analysis, report: { ...report, bytes: earlier.bytes } };
  // The report goes last, so that finding it means that all is stored.
  const captureRefusal = capture && (await refusalOf(client.store(capture)));
  await client.store(report);
  return captureRefusal ? { ...outcome, capture: undefined, captureRefusal } : outcome;
}
