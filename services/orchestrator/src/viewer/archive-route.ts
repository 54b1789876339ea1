import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { DicomWebError, type DicomWebClient } from '@hilum/dicom';
import type { Request, RequestHandler, Response } from 'express';
import pLimit from 'p-limit';
import { HILUM, type Access } from '../access/access.ts';
import type { AuditTrail } from '../access/audit.ts';
import { ApiError } from '../api/problem.ts';
import { isUid } from '../flow/arrivals.ts';

/** What a viewer needs: searches, metadata, and one instance at a time. No whole study can be downloaded. */
const VIEWER_PATHS = [
  /^\/studies(\/[^/]+\/(series|instances|metadata))?$/,
  /^\/studies\/[^/]+\/series\/[^/]+\/(instances|metadata)$/,
  /^\/studies\/[^/]+\/series\/[^/]+\/instances\/[^/]+(\/(metadata|rendered|thumbnail|frames\/[\d,]+(\/rendered)?|bulk(data)?(\/\w+)+))?$/,
];

/** A reply is held whole until its reader has it, so these two bound the memory that images take. */
const IMAGES_AT_ONCE = 16;
const STALLED_READER_MS = 30_000;

function segmentsOf({ path }: Request): string[] {
  return path.split('/').filter(Boolean).map(unescape);
}

/** Goes before the guard, which would record images as stored. */
export const readOnly: RequestHandler = ({ method }, _response, next) => {
  next(method === 'GET' ? undefined : new ApiError(405, "The site's archive can only be read here."));
};

/** Lets readers look and senders store, and records which studies each has seen. */
export function guardArchive(access: Access, audit: AuditTrail): RequestHandler {
  return async (request, _response, next) => {
    const storing = request.method === 'POST';
    const user = await access.require(request, 'reader', ...(storing ? (['sender'] as const) : []));
    if (user !== HILUM) {
      const [level, uid = ''] = segmentsOf(request);
      const studyUid = level === 'studies' && isUid(uid) ? uid : undefined;
      const looking = studyUid ? 'viewed-images' : 'searched-archive';
      await audit.saw({ action: storing ? 'stored-images' : looking, user, studyUid });
    }
    next();
  };
}

/** An archive names itself in links to bulk data, and the browser can reach it only through us. */
function relinked(json: Buffer): string {
  return json.toString().replace(/("BulkDataURI"\s*:\s*")https?:[^"]*?(?=\\?\/studies\\?\/)/g, '$1/dicom-web');
}

async function relay(archive: DicomWebClient, target: string, response: Response): Promise<void> {
  if (response.destroyed) return;
  const reply = await archive.forward(target, response.req.headers.accept ?? '*/*').catch((cause: unknown) => {
    throw cause instanceof DicomWebError ? new ApiError(502, cause.message) : cause;
  });
  // The archive's 401 is about Hilum's credentials, and would send the reader to sign in for ever.
  const status = [401, 403].includes(reply.status) || reply.status >= 500 ? 502 : reply.status;
  if (status >= 300) throw new ApiError(status, `The archive answered with HTTP ${reply.status}.`);

  const type = reply.header('content-type') ?? 'application/octet-stream';
  const body = /^application\/(dicom\+)?json/.test(type) ? [relinked(Buffer.concat(reply.chunks))] : reply.chunks;
  response.writeHead(status, { 'content-type': type, 'content-security-policy': "default-src 'none'; sandbox" });
  // A reader who has moved on is no fault.
  await pipeline(body, response.setTimeout(STALLED_READER_MS)).catch(() => undefined);
}

/** Reads from the site's archive with Hilum's credentials. Nothing of the reader's own goes there. */
export function archiveProxy(archive: DicomWebClient): RequestHandler {
  const inTurn = pLimit(IMAGES_AT_ONCE);
  return async (request, response) => {
    const segments = segmentsOf(request);
    if (!segments.every(isUid) || !VIEWER_PATHS.some((path) => path.test(`/${segments.join('/')}`))) {
      throw new ApiError(404, 'Only searches, metadata and single instances are passed on to the archive.');
    }
    const path = segments.map((segment) => encodeURIComponent(segment).replaceAll('%2C', ',')).join('/');
    const work = (): Promise<void> => relay(archive, path + (/\?.*/s.exec(request.url)?.[0] ?? ''), response);
    await (path.includes('/instances/') ? inTurn(work) : work());
  };
}
