import { problemSchema } from '@hilum/core';
import type * as z from 'zod';
import { host, services } from '../ohif/host.ts';

const DEADLINES_MS = { call: 30_000, file: 300_000 };

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export function orchestratorUrl(path: string): URL {
  return new URL(path, new URL(host.appConfig.hilum?.orchestrator ?? '/', location.href));
}

/** Where OHIF has signed the reader in, its token. Otherwise the orchestrator's own cookie does the work. */
export function credentials(): Record<string, string> {
  const authorization = services().userAuthenticationService.getAuthorizationHeader()?.Authorization;
  return authorization ? { authorization } : {};
}

export async function request(method: string, path: string, body?: object): Promise<Response> {
  const isFile = body instanceof Blob;
  const url = orchestratorUrl(path);
  const response = await fetch(url, {
    method,
    headers: { ...credentials(), ...(body && { 'content-type': isFile ? 'application/dicom' : 'application/json' }) },
    body: isFile ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(isFile ? DEADLINES_MS.file : DEADLINES_MS.call),
  }).catch(() => {
    throw new ApiError('The Hilum server cannot be reached.');
  });
  if (response.ok) return response;
  if (response.status === 401 && url.origin === location.origin && !credentials().authorization) {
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
