import type { RequestHandler } from 'express';

/** What the embedded set-up brings in place of a site's archive. */
export abstract class EmbeddedArchive {
  /** Lets the set-up's own services past the login, and out of the audit trail. */
  abstract readonly key: string;
  abstract readonly dicomWeb: RequestHandler;
  /** Throws a `Refusal` for a file that cannot be kept. */
  abstract readonly store: (bytes: Uint8Array) => Promise<{ studyUid: string }>;
}
