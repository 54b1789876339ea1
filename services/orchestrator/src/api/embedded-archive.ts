import type { RequestHandler } from 'express';

export const EMBEDDED_ARCHIVE = Symbol('embedded archive');

/** What the embedded set-up brings in place of a site's archive. */
export interface EmbeddedArchive {
  /** Lets the set-up's own services past the login, and out of the audit trail. */
  key: string;
  dicomWeb: RequestHandler;
  /** Throws a `Refusal` for a file that cannot be kept. */
  store: (bytes: Uint8Array) => Promise<{ studyUid: string }>;
}
