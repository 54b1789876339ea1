import { problemSchema } from '@hilum/core';
import type * as z from 'zod';

const DEADLINE_MS = 30_000;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

async function send(path: string, init: RequestInit): Promise<Response> {
  try {
    return await fetch(path, {
      ...init,
      signal: AbortSignal.timeout(init.body instanceof Blob ? 10 * DEADLINE_MS : DEADLINE_MS),
    });
  } catch {
    throw new ApiError('The Hilum server cannot be reached.');
  }
}

export async function request(method: string, path: string, body?: object): Promise<Response> {
  const isFile = body instanceof Blob;
  const response = await send(path, {
    method,
    headers: body && { 'content-type': isFile ? 'application/dicom' : 'application/json' },
    body: isFile ? body : JSON.stringify(body),
  });
  if (response.ok) return response;
  if (response.status === 401) {
    location.assign(`/auth/sign-in?return=${encodeURIComponent(location.pathname + location.search)}`);
  }
  const problem = problemSchema.safeParse(await response.json().catch(() => undefined));
  throw new ApiError(problem.data?.detail ?? `The Hilum server answered ${response.status}.`, response.status);
}

export async function call<T>(schema: z.ZodType<T>, method: string, path: string, body?: object): Promise<T> {
  const response = await request(method, `/api/${path}`, body);
  const reply = schema.safeParse(await response.json().catch(() => undefined));
  if (!reply.success) throw new ApiError('The Hilum server’s reply was not understood. Reload the page.');
  return reply.data;
}
