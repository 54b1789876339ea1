import type { Refused } from '@hilum/core';
import { counter, gauge, histogram, type Runtime } from '@hilum/runtime';

export type Route = 'live' | 'backfill' | 'direct';

/** Counts and times the work on one image. */
export async function measured<Outcome extends { status: 'analysed' } | Refused>(
  runtime: Runtime,
  route: Route,
  work: () => Promise<Outcome>,
): Promise<Outcome> {
  const inHand = gauge(runtime, 'hilum_worker_images_in_hand', 'Images being fetched, analysed or stored');
  const seconds = histogram(runtime, 'hilum_worker_image_seconds', 'From taking an image to its outcome', ['route']);
  const total = counter(runtime, 'hilum_worker_images_total', 'Images by outcome', ['route', 'status', 'reason']);
  const stopTimer = seconds.startTimer({ route });
  inHand.inc();
  try {
    const outcome = await work();
    total.inc({ route, status: outcome.status, reason: outcome.status === 'analysed' ? '' : outcome.reason.code });
    return outcome;
  } finally {
    inHand.dec();
    stopTimer();
  }
}
