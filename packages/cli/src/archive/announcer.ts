import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { ArchiveIndex, StoredInstance } from './archive-index.ts';

export type Listener = (instance: StoredInstance) => Promise<void> | void;

const BATCH = 100;
const FIRST_WAIT_MS = 100;
const MAX_WAIT_MS = 10_000;

/** Tells a listener of each stored instance, in order and at least once. What it has not accepted outlives a crash. */
export class Announcer {
  readonly #stopped = new AbortController();
  readonly #running: Promise<void>;
  #wake: (() => void) | undefined;

  constructor(
    private readonly index: ArchiveIndex,
    private readonly listener: Listener,
    private readonly onError?: (error: unknown) => void,
  ) {
    this.#running = this.#run();
  }

  wake(): void {
    this.#wake?.();
  }

  stop(): Promise<void> {
    this.#stopped.abort();
    this.wake();
    return this.#running;
  }

  async #announceBatch(): Promise<void> {
    const batch = this.index.unannounced(BATCH);
    if (batch.length === 0) return new Promise((resolve) => (this.#wake = resolve));
    for (const { id, instance } of batch) {
      if (this.#stopped.signal.aborted) return;
      await this.listener(instance);
      this.index.markAnnouncedUpTo(id);
    }
    await nextTurn();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopped;
    for (let wait = FIRST_WAIT_MS; !signal.aborted;) {
      try {
        await this.#announceBatch();
        wait = FIRST_WAIT_MS;
      } catch (error) {
        this.onError?.(error);
        await sleep(wait, undefined, { signal }).catch(() => undefined);
        wait = Math.min(2 * wait, MAX_WAIT_MS);
      }
    }
  }
}
