import { Refusal, type Size } from '@hilum/core';

/** What the Image Pixel module says of the samples (PS3.3 C.7.6.3). */
export interface PixelFormat extends Size {
  channels: number;
  bitsAllocated: number;
  bitsStored: number;
  highBit: number;
  signed: boolean;
  planar: boolean;
  photometric: string;
}

export type SampleArray = Uint8Array | Uint16Array;

/** Decoded samples as bit patterns: not yet masked, and without their sign. */
export interface Samples extends Size {
  data: SampleArray;
  /** `rgb` and `ybr` hold three samples a pixel, side by side. */
  colour: 'grey' | 'rgb' | 'ybr';
  /** The depth that the codestream states, which counts where it is less than the header's. */
  precision: number;
  /** Lossy coding or a reduced decode may overshoot the stored range, and masking would then turn white into black. */
  approximate: boolean;
  /** Sample `i` lies at the centre of source pixel `i × step`. */
  step: number;
}

export function corruptPixels(cause: string, options?: ErrorOptions): Refusal {
  return new Refusal('corrupt-pixels', `The pixel data is damaged: ${cause}.`, options);
}

export function cutPixels(): Refusal {
  return new Refusal('truncated', 'The pixel data is cut short: it ends before the picture does.');
}

export function unsupported(what: string): Refusal {
  return new Refusal('unsupported-encoding', `Hilum does not read ${what}.`);
}

/** Called before any decoding, so that a codestream cannot claim more memory than the header was allowed. */
export function expectShape(stream: Size & { channels: number }, format: PixelFormat): void {
  if (stream.width !== format.width || stream.height !== format.height) {
    throw corruptPixels('its size is not the one in the header');
  }
  if (stream.channels !== 1 && stream.channels !== 3) throw unsupported(`images of ${stream.channels} components`);
}

export function sampleArray(length: number, bits: number): SampleArray {
  return bits > 8 ? new Uint16Array(length) : new Uint8Array(length);
}

/** Little-endian bytes as samples, copied only where they are not aligned. */
export function samplesIn(bytes: Uint8Array, bits: number): SampleArray {
  if (bits <= 8) return bytes;
  const aligned = bytes.byteOffset % 2 === 0 ? bytes : new Uint8Array(bytes);
  return new Uint16Array(aligned.buffer, aligned.byteOffset, aligned.length >> 1);
}

export function interleaved(planes: SampleArray): SampleArray {
  const pixels = planes.length / 3;
  const data = sampleArray(planes.length, 8 * planes.BYTES_PER_ELEMENT);
  for (let channel = 0; channel < 3; channel++) {
    for (let index = 0; index < pixels; index++) data[3 * index + channel] = planes[channel * pixels + index]!;
  }
  return data;
}

/** Samples at full resolution, in the colour space that the header names. */
export function wholeSamples(data: SampleArray, format: PixelFormat, precision: number): Samples {
  const { width, height, photometric } = format;
  const space = photometric.startsWith('YBR') ? 'ybr' : 'rgb';
  const colour = data.length === width * height ? 'grey' : space;
  return { data, width, height, colour, precision, approximate: false, step: 1 };
}
