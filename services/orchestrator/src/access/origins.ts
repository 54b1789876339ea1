import { isLoopback, type Settings } from '@hilum/runtime';
import type { Request, RequestHandler } from 'express';
import { ApiError } from '../api/problem.ts';

export function isForwarded({ headers }: Request): boolean {
  return ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'].some((name) => name in headers);
}

/** Where to go after signing in: always a path of ours. */
export function returnPath({ query }: Request): string {
  const path = query.return;
  return typeof path === 'string' && /^\/(?![/\\])[^\s\\]{0,1000}$/.test(path) ? path : '/';
}

/** A page whose own name has been pointed at 127.0.0.1 still sends that name as Host, and a proxy says that it is one. */
export const thisMachineOnly: RequestHandler = (request, _response, next) => {
  const hostname = URL.parse(`http://${request.headers.host ?? ''}`)?.hostname ?? '';
  if (isLoopback(hostname) && !isForwarded(request)) next();
  else next(new ApiError(403, 'Without authentication, Hilum answers only at localhost, and through no proxy.'));
};

/** Other sites may link to our pages, but may neither read nor change anything with a reader's standing. */
export function sameOriginOnly(settings: Settings): RequestHandler {
  const allowed = settings.allowedOrigins ?? [];
  const own = settings.publicUrl && new URL(settings.publicUrl).origin;
  const mayPass = ({ headers, method, path }: Request): boolean => {
    const { origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = headers;
    if (site === 'same-origin' || site === 'none') return true;
    if (origin !== undefined && allowed.includes(origin)) return /^bearer /i.test(headers.authorization ?? '');
    if (site !== undefined) return method === 'GET' && destination === 'document' && !/^\/(api|dicom-web)/i.test(path);
    // Browsers send Sec-Fetch headers only over HTTPS and to localhost.
    return origin === undefined || origin === own || URL.parse(origin)?.host === headers.host;
  };
  return (request, _response, next) => {
    next(mayPass(request) ? undefined : new ApiError(403, 'Pages of other web origins may not use Hilum.'));
  };
}
