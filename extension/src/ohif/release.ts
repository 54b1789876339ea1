import { cornerstone } from './host.ts';

/** Frees what Cornerstone would otherwise keep of each study until the page closes. */
export function releaseStudy(): void {
  const { eventTarget, Enums, getRenderingEngine } = cornerstone();
  // The prefetcher never removes its listeners, and each holds a closed viewport with its pixels.
  eventTarget.listeners[Enums.Events.IMAGE_CACHE_IMAGE_REMOVED] = [];
  // Chromium evicts the oldest WebGL contexts, so after a few studies this engine would draw only black.
  const thumbnails = getRenderingEngine('_thumbnails');
  if (!thumbnails) return;
  thumbnails.destroy();
  // A thumbnail that has just been drawn still calls this, and a destroyed engine would throw.
  thumbnails.disableElement = () => undefined;
}
