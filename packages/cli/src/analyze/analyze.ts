import { refusedBy, UsageError, type Analysis, type Refused, type TriageRule } from '@hilum/core';
import type { DicomWebOptions } from '@hilum/dicom';
import { AnalysisPool, inOrder, type DeviceChoice, type Products } from '@hilum/inference';
import { fileJobs, OVERLAY_SUFFIX } from './files.ts';
import type { Job } from './job.ts';
import { OutFolder } from './out-folder.ts';
import { Study } from './study.ts';

export interface AnalyzeOptions {
  /** A folder for the DICOM reports. Without it, no file is written. */
  out?: string;
  /** With `out`, also write a PNG of each image with its findings. */
  overlay?: boolean;
  /** Send the reports on a study's images back to its archive. */
  store?: boolean;
  /** Credentials and limits, for the studies under this archive's `baseUrl` alone. */
  archive?: DicomWebOptions;
  /** A folder, or `hf://OWNER/NAME@COMMIT`. */
  pack?: string;
  /** The most cores to use. */
  threads?: number;
  /** Where the CNNs run. The default is `cpu`. */
  device?: DeviceChoice;
  /** Younger patients are skipped. The default is 16. */
  minAge?: number;
  /** Which findings raise the priority, in place of the default rules. */
  rules?: readonly TriageRule[];
  /** Told how many results there will be, before the first. */
  onStart?: (total: number) => void;
}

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

export function isUrl(path: string): boolean {
  return /^https?:\/\//i.test(path);
}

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
  const { out, overlay = false, store = false, archive, pack, threads, device, rules, minAge: minAgeYears } = options;
  if (overlay && out === undefined) throw new UsageError('--overlay needs --out, the folder to write to.');
  if (store && !paths.every(isUrl)) throw new UsageError("--store works on a study's DICOMweb URL, and not on files.");

  const sources = paths.map((path) => (isUrl(path) ? new Study(path, { store, archive, minAgeYears }) : path));
  let pool: AnalysisPool | undefined;
  try {
    const found: Job[][] = [];
    for (const source of sources) found.push(source instanceof Study ? await source.jobs() : fileJobs(source));
    const jobs = found.flat();
    if (jobs.length === 0) throw new UsageError(`There are no files in ${paths.join(', ')}.`);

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
