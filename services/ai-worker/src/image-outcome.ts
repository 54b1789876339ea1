import { decilesOf, type Analysis, type ImageOutcome, type ImageRef, type ImageRequested } from '@hilum/core';
import { DicomWebError, reportUids, type DicomWebClient, type ResultUids } from '@hilum/dicom';
import { analyseStoredImage, earlierResult, refusedByArchive, type AnalysisPool } from '@hilum/inference';
import type { Runtime } from '@hilum/runtime';

/**
 * A lapsed password or certificate is no fault of the image, and passes once it is mended. A proxy or a server that is
 * starting answers 404 to everything, so that is final only if a search works and does not list the image.
 */
async function mayPass(error: unknown, archive: DicomWebClient, image: ImageRef): Promise<boolean> {
  if (!(error instanceof DicomWebError) || error.overLimit) return false;
  if (error.notFound) return archive.hasInstance(image.sopInstanceUid).catch(() => true);
  return error.transient || [undefined, 401, 403].includes(error.status);
}

function uidsOf(stored?: ResultUids): ResultUids | undefined {
  return stored && { seriesUid: stored.seriesUid, sopInstanceUid: stored.sopInstanceUid };
}

/** Never rejects. */
export async function imageOutcome(
  { settings, log }: Runtime,
  archive: DicomWebClient,
  pool: AnalysisPool,
  request: ImageRequested,
): Promise<ImageOutcome> {
  const { image, attempt, createdAt } = request;
  const store = request.store && !settings.shadow;
  const analysed = (analysis: Analysis, stored: { report?: ResultUids; capture?: ResultUids }): ImageOutcome => ({
    status: 'analysed',
    analysis,
    report: uidsOf(stored.report),
    capture: uidsOf(stored.capture),
    deciles: decilesOf(analysis, pool.pack.manifest),
  });

  let unstored: Analysis | undefined;
  try {
    // The ledger asks again when workers fall behind. If each repeat cost an analysis, they would fall further behind.
    if (store && attempt > 1) {
      const { report } = reportUids(image, pool);
      const earlier = await earlierResult(archive, { ...image, ...report });
      if (earlier) return analysed(earlier.analysis, { report });
    }
    const { reportClass: sopClass, capture } = settings;
    const outcome = await analyseStoredImage(archive, pool, image, {
      store,
      report: store ? { createdAt: new Date(createdAt), sopClass, capture } : undefined,
      beforeStore: (analysis) => void (unstored = analysis),
    });
    if (outcome.status !== 'analysed') return { ...outcome, transient: !pool.healthy };
    if (outcome.captureRefusal) {
      const advice = 'The archive took a report but not its secondary capture. To send none, set HILUM_CAPTURE=false';
      log.warn({ ...image, cause: outcome.captureRefusal }, advice);
    }
    return analysed(outcome.analysis, outcome);
  } catch (error) {
    const failure = { ...refusedByArchive(error), transient: await mayPass(error, archive, image) };
    if (!unstored) return failure;
    // An archive that is full or read-only must not hide a pneumothorax from the list.
    const message = `The report could not be stored. ${failure.reason.message}`;
    return { ...failure, reason: { ...failure.reason, message }, analysis: unstored };
  }
}
