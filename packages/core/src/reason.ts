import * as z from 'zod';

/** Readable, but not this product's job. */
const SKIP_CODES = [
  'not-an-image',
  'no-pixels',
  'other-modality',
  'other-body-part',
  'lateral-view',
  'multi-frame',
  'for-processing',
  'colour-image',
  'child',
  'not-human',
  'own-output',
  'too-small',
  'blank-image',
  'noise-image',
  'not-frontal-chest',
  'unclear-orientation',
] as const;

/** Could not be read, or could not be finished. */
const FAILURE_CODES = [
  'unreadable-file',
  'empty-file',
  'unknown-format',
  'truncated',
  'corrupt-header',
  'corrupt-pixels',
  'unsupported-encoding',
  'over-limit',
  'other-patient',
  'archive-error',
  'write-error',
  'internal-error',
] as const;

export const reasonSchema = z.object({ code: z.enum([...SKIP_CODES, ...FAILURE_CODES]), message: z.string() });
export const refusedSchema = z.object({ status: z.enum(['skipped', 'failed']), reason: reasonSchema });

export type Reason = z.infer<typeof reasonSchema>;
export type ReasonCode = Reason['code'];
export type Refused = z.infer<typeof refusedSchema>;

/** Ends the work on one image. The message goes to logs and lists, so it holds no patient details. */
export class Refusal extends Error {
  constructor(
    readonly code: ReasonCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The caller's mistake: a wrong option, table, pack or setting. The message names the fix. */
export class UsageError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function refused(reason: Reason): Refused {
  return { status: SKIP_CODES.some((code) => code === reason.code) ? 'skipped' : 'failed', reason };
}

/** The outcome for anything thrown while working on one image. */
export function refusedBy(error: unknown): Refused {
  return refused({ code: error instanceof Refusal ? error.code : 'internal-error', message: messageOf(error) });
}
