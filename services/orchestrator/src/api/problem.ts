import { STATUS_CODES } from 'node:http';
import { messageOf, Refusal, UsageError, type Problem } from '@hilum/core';
import type { Runtime } from '@hilum/runtime';
import type { Request, Response } from 'express';

/** Its message is for the caller. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The framework's own messages quote the request, so these stand in for them. */
const DETAILS: Partial<Record<number, string>> = {
  400: 'The request is malformed: its path or its body is not well encoded.',
  404: 'There is nothing at this path. /api/openapi.json lists the API.',
  413: 'The body is too large.',
  415: "The body's character set or compression is not known. Send it plain, in UTF-8.",
};

/** As the system, SQLite and PostgreSQL say it. */
const DISK_FULL = ['ENOSPC', 'SQLITE_FULL', '53100'];

function explained(error: unknown): [status: number, detail: string] {
  if (error instanceof ApiError) return [error.status, error.message];
  if (error instanceof UsageError) return [400, error.message];
  if (error instanceof Refusal) return [error.code === 'over-limit' ? 413 : 422, error.message];
  const { status = 500, code = '' } = error as { status?: number; code?: string };
  // A reader meets this too, since a look is shown only once it is in the audit trail.
  if (DISK_FULL.includes(code)) return [500, "Hilum's disk is full. It goes on by itself once there is room."];
  return status >= 400 && status < 500
    ? [status, DETAILS[status] ?? 'The request cannot be read.']
    : [500, 'Hilum could not answer. Try again; its log says why.'];
}

/** A browser that is navigating, as against a program. */
export function wantsPage(request: Request): boolean {
  return request.accepts(['json', 'html']) === 'html';
}

export function sendProblem({ log }: Runtime, error: unknown, response: Response): void {
  const [status, detail] = explained(error);
  if (status >= 500)
    log.error({ cause: messageOf(error instanceof ApiError ? (error.cause ?? error) : error) }, 'A request failed');
  if (response.headersSent) {
    response.destroy();
    return;
  }
  const problem: Problem = { status, title: STATUS_CODES[status] ?? 'Error', detail };
  response.removeHeader('content-disposition');
  response.status(status).set('cache-control', 'no-store');
  // A person whose sign-in has failed is shown the reply itself.
  if (wantsPage(response.req)) response.type('text').send(detail);
  else response.type('application/problem+json').json(problem);
}
