import { Refusal, UsageError } from '@hilum/core';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import type { Archive } from './archive.ts';
import { HttpError, type Answer, type Exchange } from './exchange.ts';
import { retrieveBulkData, retrieveFrames, retrieveInstances, retrieveMetadata } from './retrieve.ts';
import { LEVELS } from './search-keys.ts';
import { search } from './search.ts';
import { store } from './store.ts';

/** Express adds these. It also takes the path of the mount off `url`. */
type Request = IncomingMessage & { baseUrl?: string; protocol?: string };

/** `depth` is how many UIDs the path starts with, and `rest` what follows them. */
function route(exchange: Exchange, depth: number, [resource, ...rest]: string[]): Answer | Promise<Answer> {
  const { method } = exchange.request;
  const storing = depth === 0 ? resource === 'studies' : depth === 1 && resource === undefined;
  if (method === 'POST' && storing) return store(exchange);
  if (method !== 'GET' && method !== 'HEAD') throw new HttpError(405, 'This archive searches, retrieves and stores.');

  const level = LEVELS.slice(depth).find((name) => name === resource);
  if (level && rest.length === 0) return search(exchange, level);
  if (depth > 0 && resource === undefined) return retrieveInstances(exchange);
  if (depth > 0 && resource === 'metadata' && rest.length === 0) return retrieveMetadata(exchange);
  if (depth === 3 && resource === 'frames' && rest.length === 1) return retrieveFrames(exchange, rest[0]!);
  if (depth === 3 && resource === 'bulkdata') return retrieveBulkData(exchange, rest);
  throw new HttpError(404, 'This archive has no such resource.');
}

function answerTo(archive: Archive, request: Request): Answer | Promise<Answer> {
  const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(request.url ?? '')!;
  const segments = path.split('/').filter(Boolean).map(unescape);
  const uids: string[] = [];
  while (segments.length >= 2 && segments[0] === LEVELS[uids.length]) uids.push(segments.splice(0, 2)[1]!);
  const [studyUid, seriesUid, sopInstanceUid] = uids;
  const exchange = {
    archive,
    request,
    baseUrl: `${request.protocol ?? 'http'}://${request.headers.host ?? 'localhost'}${request.baseUrl ?? ''}`,
    scope: { studyUid, seriesUid, sopInstanceUid },
    query: new URLSearchParams(query),
  };
  return route(exchange, uids.length, segments);
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpError) return error.status;
  if (error instanceof UsageError) return 400;
  // The file is stored, but its frames cannot be given in the form asked for.
  return error instanceof Refusal ? 406 : undefined;
}

async function send(response: ServerResponse, { status = 200, headers, body }: Answer): Promise<void> {
  // Nothing is sent until the body has begun, so that a failure before then can still be a status.
  const chunks = typeof body === 'string' ? undefined : body[Symbol.asyncIterator]();
  const first = chunks ? ((await chunks.next()).value as string | Uint8Array) : (body as string);
  response.writeHead(status, { ...headers, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
  if (!chunks) return void response.end(first);
  response.write(first);
  await pipeline({ [Symbol.asyncIterator]: () => chunks }, response);
}

/**
 * The archive's DICOMweb service, for `app.use('/dicom-web', handler)`. It checks neither who calls nor from which
 * origin: that is for whoever mounts it. `onError` hears of faults that are not the client's.
 */
export function dicomWebHandler(
  archive: Archive,
  onError?: (error: unknown) => void,
): (request: Request, response: ServerResponse) => void {
  async function handle(request: Request, response: ServerResponse): Promise<void> {
    try {
      await send(response, await answerTo(archive, request));
    } catch (error) {
      const status = statusOf(error);
      const clientLeft = (error as NodeJS.ErrnoException).code === 'ERR_STREAM_PREMATURE_CLOSE';
      if (!status && !clientLeft) onError?.(error);
      if (response.headersSent) return void response.destroy();
      request.resume();
      const body = status ? (error as Error).message : 'The archive has failed. Its log says why.';
      await send(response, { status: status ?? 500, headers: { 'content-type': 'text/plain; charset=utf-8' }, body });
    }
  }
  return (request, response) => void handle(request, response);
}
