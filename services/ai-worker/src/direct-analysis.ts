import { STATUS_CODES, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { messageOf, type Problem } from '@hilum/core';
import { LIMITS, overLimit } from '@hilum/dicom';
import type { AnalysisPool } from '@hilum/inference';
import { secretMatches, sendJson, type Runtime } from '@hilum/runtime';
import pLimit from 'p-limit';
import readBody from 'raw-body';
import { measured } from './outcomes.ts';

const PATHS = ['/analyze', '/analyse'];
const DICOM = 'application/dicom';
/** Their bodies are not read until their turn, so they cost a socket each. */
const MAX_WAITING = 256;

interface Objection {
  status: number;
  detail: string;
  headers?: Record<string, string>;
}

const TOO_LARGE: Objection = { status: 413, detail: overLimit('bytes').message };

function refuse(response: ServerResponse, { status, detail, headers = {} }: Objection): void {
  response.setHeaders(new Map(Object.entries(headers)));
  sendJson(response, status, { status, title: STATUS_CODES[status] ?? '', detail } satisfies Problem);
}

function objectionTo({ url = '', method, headers }: IncomingMessage, keys: string[]): Objection | undefined {
  if (!PATHS.includes(url.split('?')[0] ?? '')) return { status: 404, detail: 'POST one file to /analyze.' };
  if (method !== 'POST') return { status: 405, detail: 'POST one file.', headers: { allow: 'POST' } };
  if (!secretMatches(/^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1] ?? '', keys)) {
    const detail = 'Send one of HILUM_SERVICE_KEYS as "Authorization: Bearer KEY".';
    return { status: 401, detail, headers: { 'www-authenticate': 'Bearer' } };
  }
  if (
    /^multipart\//i.test(headers['content-type'] ?? '') ||
    (headers['content-encoding'] ?? 'identity') !== 'identity'
  ) {
    return { status: 415, detail: 'Send the file itself as the body, as curl --data-binary @FILE does.' };
  }
  return Number(headers['content-length']) > LIMITS.bytes ? TOO_LARGE : undefined;
}

/** `POST /analyze`: one file in, its analysis or its report out. Nothing is stored or recorded. */
export function directAnalysis(runtime: Runtime, pool: AnalysisPool): RequestListener {
  const { serviceKeys = [], reportClass } = runtime.settings;
  const admit = pLimit(pool.width);

  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const bytes = await readBody(request, { limit: LIMITS.bytes });
    const wantsReport = request.headers.accept?.split(/\s*[,;]/, 1)[0] === DICOM;
    const report = wantsReport ? { createdAt: new Date(), sopClass: reportClass } : undefined;
    const outcome = await measured(runtime, 'direct', () => pool.analyse(bytes, { report }, { handOver: true }));
    if (outcome.status !== 'analysed') {
      const internal = outcome.reason.code === 'internal-error';
      sendJson(response, internal ? 500 : outcome.status === 'failed' || wantsReport ? 422 : 200, outcome);
    } else if (!wantsReport) {
      sendJson(response, 200, { status: outcome.status, ...outcome.analysis });
    } else if (outcome.report) {
      response.writeHead(200, { 'content-type': DICOM, 'cache-control': 'no-store' }).end(outcome.report.bytes);
    } else {
      refuse(response, { status: 406, detail: 'A PNG or a JPEG has no DICOM report. Ask for JSON.' });
    }
  };

  return (request, response) => {
    const busy = { status: 429, detail: 'Too many files are waiting.', headers: { 'retry-after': '1' } };
    const objection = objectionTo(request, serviceKeys) ?? (admit.pendingCount >= MAX_WAITING ? busy : undefined);
    if (objection) {
      refuse(response, objection);
      return;
    }
    admit(answer, request, response).catch((error: unknown) => {
      const tooLarge = (error as { status?: unknown }).status === 413;
      const objection = tooLarge ? TOO_LARGE : { status: 400, detail: `The upload failed: ${messageOf(error)}.` };
      refuse(response, { ...objection, headers: { connection: 'close' } });
    });
  };
}
