import { triageRuleSchema, UsageError, type TriageRule } from '@hilum/core';
import type { DicomWebOptions } from '@hilum/dicom';
import { DEVICES, type DeviceChoice } from '@hilum/inference';
import * as z from 'zod';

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

const callSchema = z.strictObject({
  paths: z.array(z.string()).min(1, 'Name a file, a folder or a study'),
  out: z.string().optional(),
  overlay: z.boolean().optional(),
  store: z.boolean().optional(),
  archive: z.looseObject({ baseUrl: z.string() }).optional(),
  pack: z.string().optional(),
  threads: z.int().min(1).optional(),
  device: z.enum(DEVICES).optional(),
  minAge: z.number().min(0).optional(),
  rules: z.array(triageRuleSchema).optional(),
  onStart: z.function().optional(),
} satisfies Record<keyof AnalyzeOptions | 'paths', z.ZodType>);

export function isUrl(path: string): boolean {
  return /^https?:\/\//i.test(path);
}

/** JavaScript has no compiler to catch a misspelt option or priority, which would leave an urgent image routine. */
export function checkCall(paths: string[], options: AnalyzeOptions): void {
  const { error } = callSchema.safeParse({ ...options, paths });
  if (error) throw new UsageError(z.prettifyError(error));
  const { out, overlay, store } = options;
  if (overlay && out === undefined) throw new UsageError('--overlay needs --out, the folder to write to.');
  if (store && !paths.every(isUrl)) throw new UsageError("--store works on a study's DICOMweb URL, and not on files.");
}
