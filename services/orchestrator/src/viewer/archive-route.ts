import { unescape } from 'node:querystring';
import { DicomWebError, type DicomWebClient } from '@hilum/dicom';
import type { RequestHandler } from 'express';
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

/** Lets readers look and senders store, and records which studies each has seen. */
export function guardArchive(access: Access, audit: AuditTrail): RequestHandler {
  return async (request, _response, next) => {
    const storing = request.method === 'POST';
    const user = await access.require(request, 'reader', ...(storing ? (['sender'] as const) : []));
    if (user !== HILUM) {
      const [level, uid = ''] = request.path.split('/').filter(Boolean).map(unescape);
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

/** Reads from the site's archive with Hilum's credentials. Nothing of the reader's own goes there. */
export function archiveProxy(archive: DicomWebClient): RequestHandler {
  return async (request, response) => {
    if (request.method !== 'GET') throw new ApiError(405, "The site's archive can only be read here.");
    const segments = request.path.split('/').filter(Boolean).map(unescape);
    if (!segments.every(isUid) || !VIEWER_PATHS.some((path) => path.test(`/${segments.join('/')}`))) {
      throw new ApiError(404, 'Only searches, metadata and single instances are passed on to the archive.');
    }
    const path = segments.map((segment) => encodeURIComponent(segment).replaceAll('%2C', ',')).join('/');
    const query = /\?.*/s.exec(request.url)?.[0] ?? '';
    const reply = await archive.forward(path + query, request.headers.accept ?? '*/*').catch((cause: unknown) => {
      throw cause instanceof DicomWebError ? new ApiError(502, cause.message) : cause;
    });
    // The archive's 401 is about Hilum's credentials, and would send the reader to sign in for ever.
    const status = [401, 403].includes(reply.status) || reply.status >= 500 ? 502 : reply.status;
    if (status >= 300) throw new ApiError(status, `The archive answered with HTTP ${reply.status}.`);

    const type = reply.header('content-type') ?? 'application/octet-stream';
    const body = Buffer.concat(reply.chunks);
    response.writeHead(status, { 'content-type': type, 'content-security-policy': "default-src 'none'; sandbox" });
    response.end(/^application\/(dicom\+)?json/.test(type) ? relinked(body) : body);
  };
}
