import { inflateRawSync } from 'node:zlib';
import { Refusal } from '@hilum/core';
import { Dataset } from './dataset.ts';
import { cutShort, ElementReader, EVERYTHING, FOR_ANALYSIS, viewOf, vrAt } from './element-reader.ts';
import type { Elements, Encoding } from './element-reader.ts';
import { LIMITS, overLimit } from './limits.ts';

const PREAMBLE_BYTES = 128;
const DEFLATED = '1.2.840.10008.1.2.1.99';
const BIG_ENDIAN = '1.2.840.10008.1.2.2';

export interface Envelope {
  meta: Dataset;
  dataset: Dataset;
  highestTag: number;
}

function hasPrefixAt(bytes: Uint8Array, offset: number): boolean {
  return String.fromCharCode(...bytes.subarray(offset, offset + 4)) === 'DICM';
}

/** Without a preamble, only a short first element of group 0002 or 0008 says that this is DICOM. */
function startsWithElement(bytes: Uint8Array): boolean {
  if (bytes.length < 8) return false;
  const view = viewOf(bytes);
  return [true, false].some((littleEndian) => {
    const length = vrAt(bytes, 4) ? view.getUint16(6, littleEndian) : view.getUint32(4, littleEndian);
    return [2, 8].includes(view.getUint16(0, littleEndian)) && view.getUint16(2, littleEndian) < 256 && length < 256;
  });
}

function firstElementOffset(bytes: Uint8Array): number {
  if (hasPrefixAt(bytes, PREAMBLE_BYTES)) return PREAMBLE_BYTES + 4;
  if (hasPrefixAt(bytes, 0)) return 4;
  if (startsWithElement(bytes)) return 0;
  throw new Refusal('unknown-format', 'The file is not DICOM, or is cut short before its header.');
}

function inflated(bytes: Uint8Array): Uint8Array {
  const most = Math.min(LIMITS.bytes, Math.max(LIMITS.inflated, LIMITS.inflation * bytes.length));
  try {
    return inflateRawSync(bytes, { maxOutputLength: most, chunkSize: 2 ** 20 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE') {
      throw new Refusal('over-limit', `The file inflates to more than ${most.toLocaleString('en')} bytes.`);
    }
    if (code === 'Z_BUF_ERROR') throw cutShort();
    throw new Refusal('corrupt-header', 'The deflated data set is damaged.', { cause: error });
  }
}

function unwrap(bytes: Uint8Array): { meta: Dataset; body: Uint8Array; encoding: Encoding } {
  if (bytes.length === 0) throw new Refusal('empty-file', 'The file is empty.');
  if (bytes.length > LIMITS.bytes) throw overLimit('bytes');
  const metaReader = new ElementReader(bytes, firstElementOffset(bytes), FOR_ANALYSIS);
  const meta = new Dataset(metaReader.readMeta());
  const syntax = meta.text('TransferSyntaxUID');
  const rest = bytes.subarray(metaReader.offset);
  const body = syntax === DEFLATED ? inflated(rest) : rest;
  if (body.length === 0) throw cutShort();

  // Files often state the wrong VR encoding, which the first element shows beyond doubt.
  const explicit = vrAt(body, 4) !== undefined;
  const littleEndian = syntax === undefined ? body[0] !== 0 || body[1] === 0 : syntax !== BIG_ENDIAN;
  return { meta, body, encoding: { explicit, littleEndian } };
}

/** Opens a PS3.10 file, or a bare data set as older archives keep them. */
export function openEnvelope(bytes: Uint8Array): Envelope {
  const { meta, body, encoding } = unwrap(bytes);
  const reader = new ElementReader(body, 0, FOR_ANALYSIS);
  return { meta, dataset: new Dataset(reader.readDataset(encoding)), highestTag: reader.highestTag };
}

/** The data set by tag, up to and including its pixel data. */
export function readEveryElement(bytes: Uint8Array): Elements<number> {
  const { body, encoding } = unwrap(bytes);
  return new ElementReader(body, 0, EVERYTHING).readDataset(encoding);
}
