import {
  bulkDataAt,
  decompressedFrame,
  frameCount,
  MultipartWriter,
  readDicom,
  storedFrame,
  UNCOMPRESSED,
  type DicomFile,
  type DicomJson,
  type Frame,
  type InstanceRef,
} from '@hilum/dicom';
import { statedSyntax } from './description.ts';
import {
  acceptedTypes,
  DICOM,
  DICOM_JSON,
  expectJsonAccepted,
  HttpError,
  jsonArray,
  urlOf,
  type Answer,
  type Exchange,
} from './exchange.ts';
import { entryOf } from './search-keys.ts';

const OCTETS = 'application/octet-stream';

interface Part {
  bytes: Uint8Array;
  mediaType: string;
  transferSyntaxUid?: string;
}

function instancesIn({ archive, scope }: Exchange): [InstanceRef, ...InstanceRef[]] {
  const [first, ...rest] = archive.index.instances({ studyUid: '', ...scope });
  if (!first) throw new HttpError(404, 'The archive holds nothing with these UIDs.');
  return [first, ...rest];
}

/** Each media type that the client takes for a part, with the transfer syntax if it names one. */
function acceptedParts(exchange: Exchange): { type: string; syntax: string | null }[] {
  return acceptedTypes(exchange)
    .filter(({ type }) => type === 'multipart' || type === '*')
    .map(({ params }) => ({ type: params.get('type') ?? '*/*', syntax: params.get('transfer-syntax') }));
}

/** The first part is made before the answer starts, so that its failure can still be a status. */
async function multipart<Item>(items: readonly Item[], partOf: (item: Item) => Promise<Part>): Promise<Answer> {
  const writer = new MultipartWriter();
  const first = await partOf(items[0]!);
  async function* body(): AsyncGenerator<Uint8Array> {
    for (const [index, item] of items.entries()) {
      const { bytes, mediaType, transferSyntaxUid } = index === 0 ? first : await partOf(item);
      yield* writer.part(transferSyntaxUid ? `${mediaType}; transfer-syntax=${transferSyntaxUid}` : mediaType, bytes);
    }
    yield writer.end();
  }
  return { headers: { 'content-type': writer.contentType(first.mediaType) }, body: body() };
}

export async function storedMetadata(exchange: Exchange, instance: InstanceRef): Promise<DicomJson> {
  const url = urlOf(exchange, instance);
  const linked = (key: string, value: unknown): unknown => (key === 'BulkDataURI' ? url + String(value) : value);
  return JSON.parse(await exchange.archive.metadata(instance), linked) as DicomJson;
}

/** PS3.18 10.4.1.1.2. */
export function retrieveMetadata(exchange: Exchange): Answer {
  expectJsonAccepted(exchange);
  const instances = instancesIn(exchange);
  async function* datasets(): AsyncGenerator<DicomJson> {
    for (const instance of instances) yield await storedMetadata(exchange, instance);
  }
  return { headers: { 'content-type': DICOM_JSON }, body: jsonArray(datasets()) };
}

/** PS3.18 10.4.1.1.1. A file names its own transfer syntax, so a client that names none gets the one stored. */
export function retrieveInstances(exchange: Exchange): Promise<Answer> {
  const accepted = acceptedParts(exchange).filter(({ type }) => type === DICOM || type === '*/*');
  return multipart(instancesIn(exchange), async (instance) => {
    const bytes = await exchange.archive.read(instance);
    const transferSyntaxUid = statedSyntax(readDicom(bytes));
    if (!accepted.some(({ syntax }) => [null, '*', transferSyntaxUid].includes(syntax))) {
      const accept = `multipart/related; type="${DICOM}"; transfer-syntax=*`;
      throw new HttpError(406, `This archive sends files only as it received them. Accept ${accept}.`);
    }
    return { bytes, mediaType: DICOM, transferSyntaxUid };
  });
}

/** PS3.18 8.7.3.5: octets with no transfer syntax are uncompressed. */
function inAcceptedForm(exchange: Exchange, file: DicomFile, frame: Frame): Promise<Frame> {
  const accepts = ({ mediaType, transferSyntaxUid }: Omit<Frame, 'bytes'>): boolean =>
    acceptedParts(exchange).some(({ type, syntax }) =>
      syntax === null
        ? ['*/*', mediaType, mediaType.replace(/\/.*/, '/*')].includes(type)
        : syntax === '*' || syntax === transferSyntaxUid,
    );
  if (accepts(frame)) return Promise.resolve(frame);
  if (accepts({ mediaType: OCTETS, transferSyntaxUid: UNCOMPRESSED })) return decompressedFrame(file, frame);
  throw new HttpError(406, 'This archive sends frames as it received them, or uncompressed.');
}

/** PS3.18 10.4.1.1.6. `list` is the frames' numbers, from 1. */
export async function retrieveFrames(exchange: Exchange, list: string): Promise<Answer> {
  const numbers = list.split(',').map(Number);
  if (!numbers.every((number) => Number.isInteger(number) && number > 0) || new Set(numbers).size < numbers.length) {
    throw new HttpError(400, 'Frames are numbered from 1, and each is listed once.');
  }
  const file = readDicom(await exchange.archive.read(instancesIn(exchange)[0]));
  if (Math.max(...numbers) > frameCount(file)) throw new HttpError(404, 'The instance has no such frame.');
  return multipart(numbers, (number) => inAcceptedForm(exchange, file, storedFrame(file, number - 1)));
}

/** PS3.18 10.4.1.1.5. Compressed pixel data is a part for each frame. */
export async function retrieveBulkData(exchange: Exchange, path: string[]): Promise<Answer> {
  const stored = await exchange.archive.read(instancesIn(exchange)[0]);
  const file = readDicom(stored);
  const fragments =
    path.join().toUpperCase() === entryOf('PixelData').tag && file.dataset.elements.get('PixelData')?.fragments;
  if (fragments) {
    const indices = Array.from({ length: Math.min(frameCount(file), fragments.length) }, (_, index) => index);
    return multipart(indices, (index) => inAcceptedForm(exchange, file, storedFrame(file, index)));
  }
  const bytes = bulkDataAt(stored, path);
  if (!bytes) throw new HttpError(404, 'The instance has no such attribute.');
  return multipart([bytes], () => Promise.resolve({ bytes, mediaType: OCTETS }));
}
