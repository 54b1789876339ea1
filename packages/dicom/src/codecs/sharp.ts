import type Sharp from 'sharp';

/** On one thread, as each worker thread is given one core, and with no cache, as no picture is read twice. */
export async function loadSharp(): Promise<typeof Sharp> {
  const { default: sharp } = await import('sharp');
  sharp.concurrency(1);
  sharp.cache(false);
  return sharp;
}
