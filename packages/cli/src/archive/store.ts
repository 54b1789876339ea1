import { Refusal } from '@hilum/core';
import {
  attributeOfText,
  LIMITS,
  mediaTypeOf,
  multipartContents,
  readDicom,
  STORE_TAGS,
  type DicomJson,
  type SourceImage,
} from '@hilum/dicom';
import pLimit from 'p-limit';
import { Conflict } from './archive.ts';
import { DICOM, DICOM_JSON, HttpError, urlOf, type Answer, type Exchange } from './exchange.ts';
import { entryOf } from './search-keys.ts';

/** PS3.18 Table I.2-2 and PS3.7 C. */
const FAILURES = { duplicate: 0x0111, mismatch: 0xa900, cannotUnderstand: 0xc000 };
/** Above a report or a capture, which must not wait behind uploads. */
const SMALL_BYTES = 4 * 2 ** 20;
/** Bounds the memory that many senders take: the other bodies wait, unread. */
const inTurn = pLimit(4);

function reference({ sopClassUid, sopInstanceUid }: Pick<SourceImage, 'sopClassUid' | 'sopInstanceUid'>): DicomJson {
  return {
    [STORE_TAGS.sopClassUid]: attributeOfText('UI', sopClassUid),
    [STORE_TAGS.sopInstanceUid]: attributeOfText('UI', sopInstanceUid),
  };
}

function failure(reason: number, message: string): DicomJson {
  return {
    [entryOf('ErrorComment').tag]: attributeOfText('LO', message),
    [STORE_TAGS.failureReason]: { vr: 'US', Value: [reason] },
  };
}

async function* filesIn({ request }: Exchange): AsyncGenerator<Uint8Array> {
  const type = mediaTypeOf(request.headers['content-type']);
  const boundary = type?.params.get('boundary');
  if (type?.essence !== 'multipart/related' || (type.params.get('type') ?? DICOM) !== DICOM || !boundary) {
    throw new HttpError(415, `Send multipart/related; type="${DICOM}", with a boundary.`);
  }
  try {
    // The request must outlive a failure, to carry the answer.
    yield* multipartContents(request.iterator({ destroyOnReturn: false }), boundary, LIMITS.bytes);
  } catch (error) {
    if ((error as Error).name.startsWith('Max')) throw new HttpError(413, `${(error as Error).message}.`);
    throw new HttpError(400, 'The multipart body is cut short or malformed.');
  }
}

/** One part's item in the reply, and the sequence that it belongs in. */
async function outcomeOf(exchange: Exchange, bytes: Uint8Array): Promise<[sequence: string, item: DicomJson]> {
  const { archive, scope } = exchange;
  try {
    const source = scope.studyUid === undefined ? undefined : readDicom(bytes).source;
    if (source && source.studyUid !== scope.studyUid) {
      return [STORE_TAGS.failed, { ...reference(source), ...failure(FAILURES.mismatch, 'It is of another study.') }];
    }
    const instance = await archive.store(bytes);
    const url = attributeOfText('UR', urlOf(exchange, instance));
    return [STORE_TAGS.stored, { ...reference(instance), [entryOf('RetrieveURL').tag]: url }];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (!(error instanceof Conflict)) return [STORE_TAGS.failed, failure(FAILURES.cannotUnderstand, error.message)];
    const reason = error.kind === 'instance' ? FAILURES.duplicate : FAILURES.mismatch;
    return [STORE_TAGS.failed, { ...reference(error.instance), ...failure(reason, error.message) }];
  }
}

/** One file is in memory at a time, and a bad one does not stop the rest. */
async function storeFiles(exchange: Exchange): Promise<Answer> {
  const reply: Record<string, { vr: 'SQ'; Value: DicomJson[] }> = {};
  for await (const bytes of filesIn(exchange)) {
    const [sequence, item] = await outcomeOf(exchange, bytes);
    (reply[sequence] ??= { vr: 'SQ', Value: [] }).Value.push(item);
  }
  const [stored, failed] = [STORE_TAGS.stored in reply, STORE_TAGS.failed in reply];
  if (!stored && !failed) throw new HttpError(400, 'The request holds no file.');
  const status = stored ? (failed ? 202 : 200) : 409;
  return { status, headers: { 'content-type': DICOM_JSON }, body: JSON.stringify(reply) };
}

/** STOW-RS (PS3.18 10.5). */
export function store(exchange: Exchange): Promise<Answer> {
  const small = Number(exchange.request.headers['content-length']) <= SMALL_BYTES;
  return small ? storeFiles(exchange) : inTurn(storeFiles, exchange);
}
