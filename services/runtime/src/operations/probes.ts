import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '@hilum/core';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import { within } from './deadline.ts';

/** Throws or rejects to fail. */
type Check = () => unknown;

export interface ProbeResult {
  status: 'ok' | 'failing';
  checks: Record<string, 'ok' | 'failing'>;
}

const CHECK_DEADLINE_MS = 2000;

/** Probes need no login, so they name the checks and leave the causes to the log. */
export class Probes {
  private readonly liveness = new Map<string, Check>();
  private readonly readiness = new Map<string, Check>();

  constructor(private readonly log: Logger) {}

  /** For what a restart would cure. */
  live(name: string, check: Check): void {
    this.liveness.set(name, check);
  }

  /** For what requests need. */
  ready(name: string, check: Check): void {
    this.readiness.set(name, check);
  }

  /** Leaves out the checks whose names start with any of `excluded`. */
  async run(kind: 'live' | 'ready', excluded: string[] = []): Promise<ProbeResult> {
    const checks = [...this.liveness, ...(kind === 'ready' ? this.readiness : [])].filter(
      ([name]) => !excluded.some((start) => name.startsWith(start)),
    );
    const results = await Promise.all(
      checks.map(async ([name, check]) => {
        try {
          await within(CHECK_DEADLINE_MS, Promise.resolve(check()));
          return [name, 'ok'] as const;
        } catch (error) {
          this.log.warn({ check: name, cause: messageOf(error) }, 'A probe failed');
          return [name, 'failing'] as const;
        }
      }),
    );
    return {
      status: results.every(([, state]) => state === 'ok') ? 'ok' : 'failing',
      checks: Object.fromEntries(results),
    };
  }
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' });
  response.end(JSON.stringify(body));
}

/** Serves /healthz, /readyz and /metrics, and passes anything else on. */
export function operationsHandler({
  probes,
  metrics,
}: {
  probes: Probes;
  metrics: Registry;
}): (request: IncomingMessage, response: ServerResponse, next: () => void) => void {
  const probe = (kind: 'live' | 'ready') => async (response: ServerResponse, query: URLSearchParams) => {
    const result = await probes.run(kind, query.getAll('exclude'));
    sendJson(response, result.status === 'ok' ? 200 : 503, result);
  };
  const scrape = async (response: ServerResponse): Promise<void> => {
    const text = await metrics.metrics();
    response.writeHead(200, { 'content-type': metrics.contentType }).end(text);
  };
  const routes = new Map([
    ['/healthz', probe('live')],
    ['/readyz', probe('ready')],
    ['/metrics', scrape],
  ]);
  return (request, response, next) => {
    const [path = '', query] = request.url?.split('?') ?? [];
    const route = ['GET', 'HEAD'].includes(request.method ?? '') && routes.get(path);
    if (route) route(response, new URLSearchParams(query)).catch(() => response.writeHead(500).end());
    else next();
  };
}
