import { viewOf } from '../file/element-reader.ts';
import { corruptPixels, cutPixels, samplesIn, unsupported, wholeSamples } from './samples.ts';
import type { PixelFormat, Samples } from './samples.ts';

const HEADER_BYTES = 64;
/** Two bytes stand for 128 at the most. */
const BEST_RATIO = 64;

/** PS3.5 G.3.2, writing every `stride`th byte from `start`. */
function unpack(segment: Uint8Array, output: Uint8Array, start: number, stride: number): void {
  let from = 0;
  let to = start;
  while (to < output.length) {
    if (from + 1 >= segment.length) throw cutPixels();
    const control = segment[from++]!;
    if (control < 128) {
      const end = from + control + 1;
      if (end > segment.length) throw cutPixels();
      for (; from < end && to < output.length; to += stride) output[to] = segment[from++]!;
      from = end;
    } else if (control > 128) {
      const byte = segment[from++]!;
      for (let count = 257 - control; count > 0 && to < output.length; count--, to += stride) output[to] = byte;
    }
  }
  if (segment.subarray(from + 2).some((byte) => byte !== 0)) throw corruptPixels('a run passes the end of the picture');
}

export function decodeRle(stream: Uint8Array, format: PixelFormat): Samples {
  const { width, height, channels, bitsAllocated } = format;
  if (bitsAllocated !== 8 && bitsAllocated !== 16) throw unsupported(`pixels of ${bitsAllocated} bits`);
  const depth = bitsAllocated / 8;
  const segments = channels * depth;
  if (stream.length < HEADER_BYTES + (width * height * segments) / BEST_RATIO) throw cutPixels();
  const header = viewOf(stream);
  if (header.getUint32(0, true) !== segments) throw corruptPixels('it has the wrong number of RLE segments');

  const bytes = new Uint8Array(width * height * segments);
  for (let index = 0; index < segments; index++) {
    const start = header.getUint32(4 + 4 * index, true);
    const end = index + 1 < segments ? header.getUint32(8 + 4 * index, true) : stream.length;
    // PS3.5 G.2: each sample's most significant byte comes first.
    unpack(stream.subarray(start, end), bytes, depth === 2 ? index ^ 1 : index, segments);
  }
  return wholeSamples(samplesIn(bytes, bitsAllocated), format, bitsAllocated);
}
