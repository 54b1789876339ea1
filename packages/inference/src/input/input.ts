import { closeSync, fstatSync, openSync, readSync, constants } from 'node:fs';
import { messageOf, Refusal } from '@hilum/core';
import { decodeGrey, LIMITS, overLimit, readDicom, selectImage } from '@hilum/dicom';
import type { GreyImage, ReduceOptions, SelectionRules, SourceImage } from '@hilum/dicom';
import { decodePicture, isPicture } from './picture.ts';

/** A DICOM, PNG or JPEG file: its path, or its bytes. */
export type Input = string | Uint8Array;

export interface OpenedInput {
  /** Absent for a PNG or a JPEG. */
  source?: SourceImage;
  decode: (options?: ReduceOptions) => Promise<GreyImage>;
}

/** Into `room`, if the file fits. */
export function readBytes(path: string | Buffer, room?: ArrayBufferLike): Uint8Array {
  let file: number;
  try {
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    // The system's message ends with the path, which may name a patient.
    throw new Refusal('unreadable-file', `The file cannot be opened: ${messageOf(error).split(',')[0] ?? ''}.`);
  }
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) throw new Refusal('unreadable-file', 'This is not a regular file.');
    if (stats.size > LIMITS.bytes) throw overLimit('bytes');
    const bytes = Buffer.from(
      room && room.byteLength >= stats.size ? room : new ArrayBuffer(stats.size),
      0,
      stats.size,
    );
    let length = 0;
    for (let more = 1; more > 0 && length < bytes.length; length += more) more = readSync(file, bytes.subarray(length));
    return bytes.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

function open(bytes: Uint8Array, rules: SelectionRules): OpenedInput {
  if (isPicture(bytes)) return { decode: (options) => decodePicture(bytes, options) };
  const file = readDicom(bytes);
  const reason = selectImage(file.tags, rules);
  if (reason) throw new Refusal(reason.code, reason.message);
  return { source: file.source, decode: (options) => decodeGrey(file, options) };
}

/** Fresh memory for a large file costs more, in page faults and collections, than all the models do. */
let spare: ArrayBufferLike | undefined;
const MAX_SPARE_BYTES = 64 * 2 ** 20;

/**
 * Reads the header, and turns away what its tags rule out before any pixel is decoded. The file's memory serves the
 * next file once `work` has ended.
 */
export async function withInput<T>(
  input: Input,
  rules: SelectionRules,
  work: (opened: OpenedInput) => Promise<T>,
): Promise<T> {
  if (typeof input !== 'string') return work(open(input, rules));
  const bytes = readBytes(input, spare);
  spare = undefined;
  try {
    return await work(open(bytes, rules));
  } finally {
    if (bytes.buffer.byteLength <= MAX_SPARE_BYTES) spare = bytes.buffer;
  }
}
