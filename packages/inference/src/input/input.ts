import { closeSync, fstatSync, openSync, readFileSync, constants } from 'node:fs';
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

export function readBytes(path: string | Buffer): Uint8Array {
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
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}

/** Reads the header, and turns away what its tags rule out before any pixel is decoded. */
export function openInput(input: Input, rules: SelectionRules): OpenedInput {
  const bytes = typeof input === 'string' ? readBytes(input) : input;
  if (isPicture(bytes)) return { decode: (options) => decodePicture(bytes, options) };
  const file = readDicom(bytes);
  const reason = selectImage(file.tags, rules);
  if (reason) throw new Refusal(reason.code, reason.message);
  return { source: file.source, decode: (options) => decodeGrey(file, options) };
}
