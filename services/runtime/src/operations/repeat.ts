import { setTimeout } from 'node:timers/promises';
import { messageOf } from '@hilum/core';
import type { Runtime } from './runtime.ts';

/** Milliseconds to wait after so many failures in a row. The jitter keeps replicas out of step. */
export function backOff(failures: number, { first = 200, longest = 10_000 } = {}): number {
  return Math.min(longest, first * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
}

/** False if the signal cut it short. */
export function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  return setTimeout(ms, true, { signal }).catch(() => false);
}

/** Runs a task now, and again after each pause, until the runtime stops. A failure is logged and backs off. */
export function repeat(
  runtime: Runtime,
  name: string,
  everyMs: number,
  task: (signal: AbortSignal) => Promise<unknown>,
): void {
  const stopping = new AbortController();
  const loop = async (): Promise<void> => {
    let failures = 0;
    do {
      try {
        await task(stopping.signal);
        failures = 0;
      } catch (error) {
        failures++;
        if (!stopping.signal.aborted)
          runtime.log.warn({ task: name, failures, cause: messageOf(error) }, 'A task failed');
      }
    } while (await pause(failures === 0 ? everyMs : backOff(failures, { first: 500 }), stopping.signal));
  };
  const ended = loop();
  runtime.onStop(name, () => {
    stopping.abort();
    return ended;
  });
}
