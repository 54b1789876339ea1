import { refusedBy, UsageError, type Analysis, type Refused } from '@hilum/core';
import { AnalysisPool, checkRules, inOrder, loadPack, type Products } from '@hilum/inference';
import { fileJobs, OVERLAY_SUFFIX } from './files.ts';
import type { Job } from './job.ts';
import { checkCall, isUrl, type AnalyzeOptions } from './options.ts';
import { OutFolder } from './out-folder.ts';
import { Study } from './study.ts';

export interface AnalysedFile extends Analysis {
  file: string;
  status: 'analysed';
  /** The report's path. A PNG or a JPEG has no report, as there is no DICOM image for it to cite. */
  report: string | null;
  overlay?: string;
  /** The SOP Instance UID of the report in the archive. */
  stored?: string;
}

export type FileResult = AnalysedFile | (Refused & { file: string });

async function resultOf(job: Job, pool: AnalysisPool, products: Products, folder?: OutFolder): Promise<FileResult> {
  const { file } = job;
  const write = folder?.writerFor(job.relativePath);
  try {
    const outcome = await job.run(pool, products);
    if (outcome.status !== 'analysed') return { file, ...outcome };
    const report = outcome.report && write?.('.sr.dcm', outcome.report.bytes);
    const overlay = outcome.overlay && write?.(OVERLAY_SUFFIX, outcome.overlay);
    const { priority, uncertain, ...details } = outcome.analysis;
    const { stored } = outcome;
    return { file, status: 'analysed', priority, uncertain, report: report ?? null, overlay, stored, ...details };
  } catch (error) {
    return { file, ...refusedBy(error) };
  }
}

/**
 * Analyses DICOM, PNG and JPEG files, folders of them, and studies named by their DICOMweb URL. Gives one result for
 * each file, in order. A bad file is a result; only a wrong call throws, with a `UsageError`.
 */
export async function* analyze(
  input: string | readonly string[],
  options: AnalyzeOptions = {},
): AsyncGenerator<FileResult> {
  const paths = [input].flat();
  checkCall(paths, options);
  const { out, overlay = false, store = false, archive, threads, device, rules, minAge: minAgeYears } = options;

  const sources = paths.map((path) => (isUrl(path) ? new Study(path, { store, archive, minAgeYears }) : path));
  let pool: AnalysisPool | undefined;
  try {
    const found: Job[][] = [];
    for (const source of sources) found.push(source instanceof Study ? await source.jobs() : fileJobs(source));
    const jobs = found.flat();
    if (jobs.length === 0) throw new UsageError(`There are no files in ${paths.join(', ')}.`);

    const pack = await loadPack(options.pack);
    checkRules(pack, rules, 'the priority rules');
    const opened = (pool = await AnalysisPool.open({ pack, threads, device, rules, minAgeYears }));
    const folder = out === undefined ? undefined : new OutFolder(out);
    const products = (): Products => ({ overlay, report: folder || store ? { createdAt: new Date() } : undefined });
    options.onStart?.(jobs.length);
    yield* inOrder(jobs, opened.width, (job) => resultOf(job, opened, products(), folder));
  } finally {
    await pool?.close();
    for (const source of sources) if (source instanceof Study) await source.close();
  }
}
