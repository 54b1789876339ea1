import { repeat, type Runtime } from '@hilum/runtime';

/** The longest that work left by another orchestrator, or one that is due again, waits to be seen. */
const POLL_MS = 500;

/** Tells this process's loops that the ledger has work for them, so that they need not wait for their next look. */
export class Bell {
  private readonly listeners = new Set<() => void>();

  ring(): void {
    for (const listener of this.listeners) listener();
  }

  /** Runs `step` until the runtime stops: again at once if it resolves to true, else at the next ring or look. */
  drive(runtime: Runtime, name: string, step: (signal: AbortSignal) => Promise<boolean>): void {
    let rings = 0;
    let wake = (): void => undefined;
    const listener = (): void => {
      rings++;
      wake();
    };
    this.listeners.add(listener);
    repeat(runtime, name, 0, async (signal) => {
      const before = rings;
      if ((await step(signal)) || rings !== before || signal.aborted) return;
      signal.addEventListener('abort', listener);
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        wake = resolve;
        timer = setTimeout(resolve, POLL_MS);
      });
      clearTimeout(timer);
      signal.removeEventListener('abort', listener);
    });
  }
}

export class Bells {
  readonly listing = new Bell();
  readonly backfill = new Bell();
  readonly jobs = new Bell();
  readonly outbox = new Bell();
  readonly worklist = new Bell();
}
