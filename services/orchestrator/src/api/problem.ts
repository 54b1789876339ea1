import { STATUS_CODES } from 'node:http';
import { messageOf, Refusal, UsageError, type Problem } from '@hilum/core';
import type { Runtime } from '@hilum/runtime';
import type { Response } from 'express';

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
  400: 'The request is malformed: its body must be JSON, and its path well encoded.',
  404: 'There is nothing at this path. /api/openapi.json lists the API.',
  413: 'The body is too large.',
};

function explained(error: unknown): [status: number, detail: string] {
  if (error instanceof ApiError) return [error.status, error.message];
  if (error instanceof UsageError) return [400, error.message];
  if (error instanceof Refusal) return [error.code === 'over-limit' ? 413 : 422, error.message];
  const { status = 500 } = error as { status?: number };
  return status >= 400 && status < 500
    ? [status, DETAILS[status] ?? 'The request cannot be read.']
    : [500, 'Hilum could not answer. Try again; its log says why.'];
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
  if (response.req.accepts(['json', 'html']) === 'html') response.type('text').send(detail);
  else response.type('application/problem+json').json(problem);
}
