import type { StudyTriaged } from '@hilum/core';

/** Makes one attempt. The outbox repeats it until it is acknowledged, so a receiver may see an event twice. */
export interface Sender {
  name: 'hl7' | 'fhir' | 'webhook';
  /** The most results that it takes at once, if it has a limit of its own. */
  atOnce?: number;
  /** Rejects unless the receiver has acknowledged the event. */
  send: (event: StudyTriaged) => Promise<void>;
  /** Tries the connection without sending a result, and says what it found. */
  check: () => Promise<string>;
  close: () => Promise<void>;
}

/** The receiver is up and refused this one message, so others may still pass. */
export class Rejected extends Error {
  readonly rejected = true;
}
