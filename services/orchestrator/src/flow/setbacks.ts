import { backOff } from '@hilum/runtime';

interface Setbacks {
  setbacks: number;
  failingSince: number | null;
}

export const NO_SETBACKS: Setbacks = { setbacks: 0, failingSince: null };

export function retryTime(setbacks: number, now: number, longest = 60_000): number {
  return now + Math.round(backOff(setbacks, { first: 1000, longest }));
}

/** One more setback. `retryAt` is null once they have gone on for longer than `patience`. */
export function setBack(record: Setbacks, patience: number, now: number): Setbacks & { retryAt: number | null } {
  const setbacks = record.setbacks + 1;
  const failingSince = record.failingSince ?? now;
  return { setbacks, failingSince, retryAt: now - failingSince >= patience ? null : retryTime(setbacks, now) };
}
