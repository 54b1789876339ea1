import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createSecureContext, rootCertificates } from 'node:tls';
import pLimit from 'p-limit';
import type { Agent } from 'undici';
import { release } from '../buffers.ts';
import { connectionError, DicomWebError } from './error.ts';

export interface ConnectionOptions {
  /** PEM certificates to trust besides the public ones. */
  ca?: string;
  /** For one attempt, from connecting to the last byte. Two minutes by default. */
  timeoutMs?: number;
  /** The longest silence within an attempt. 30 seconds by default. */
  stallMs?: number;
  /** For one reply. 256 MiB by default. */
  maxBytes?: number;
}

export interface Call {
  /** Names the other end in errors. */
  server: string;
  url: URL;
  headers: Record<string, string>;
  authorization?: string;
  /** Makes the call a POST. */
  body?: Uint8Array | string;
}

export interface Reply {
  status: number;
  header: (name: string) => string | undefined;
  chunks: Buffer[];
}

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 3;
/** Above any radiograph. Replies go past this one at a time, since a few at the limit would fill a worker's memory. */
const LARGE_BYTES = 48 * 2 ** 20;

/** Credentials and uploads stay with the origin that they were meant for, and nothing falls back to plain HTTP. */
function redirected(call: Call, { status, header }: Reply): Call {
  const location = header('location') ?? '';
  const url = location && URL.canParse(location, call.url.href) ? new URL(location, call.url) : undefined;
  const sameOrigin = url?.origin === call.url.origin;
  const safeScheme = url?.protocol === 'https:' || url?.protocol === call.url.protocol;
  if (!url || !safeScheme || (call.body !== undefined && !(sameOrigin && status >= 307))) {
    const message = `${call.server} redirected the call (HTTP ${status}) where it cannot safely go. Use its final URL.`;
    throw new DicomWebError(message, { status });
  }
  return { ...call, url, authorization: sameOrigin ? call.authorization : undefined };
}

/** HTTP with limits on time and size. It makes one attempt, and leaves the reply's status to the caller. */
export class Connection {
  #agent: Promise<Agent> | undefined;
  readonly #large = pLimit(1);

  constructor(private readonly options: ConnectionOptions) {}

  async send(call: Call): Promise<Reply> {
    const deadline = new AbortController();
    const timer = setTimeout(() => {
      deadline.abort(new DOMException('The deadline has passed.', 'TimeoutError'));
    }, this.options.timeoutMs ?? 120_000);
    try {
      for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
        const reply = await this.#exchange(call, deadline.signal);
        if (!REDIRECTS.includes(reply.status)) return reply;
        call = redirected(call, reply);
      }
      throw new DicomWebError(`${call.server} redirected the call more than ${MAX_REDIRECTS} times.`);
    } catch (error) {
      throw error instanceof DicomWebError ? error : connectionError(call.server, error);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await (await this.#agent)?.destroy();
  }

  async #openAgent(): Promise<Agent> {
    const { Agent } = await import('undici');
    const { ca, stallMs = 30_000, timeoutMs = Infinity } = this.options;
    // Given as `ca`, the public certificates would be parsed again for each connection.
    const trust = ca && { secureContext: createSecureContext({ ca: [...rootCertificates, ca] }) };
    return new Agent({
      // This is taken off a server's Keep-Alive time. The default would leave nothing of Orthanc's one second.
      keepAliveTimeoutThreshold: 500,
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
      // A request cannot be aborted until it has a connection.
      connect: { timeout: Math.min(stallMs, timeoutMs), ...trust },
    });
  }

  async #exchange({ server, url, headers, authorization, body }: Call, signal: AbortSignal): Promise<Reply> {
    const agent = await (this.#agent ??= this.#openAgent());
    const reply: Reply = { status: 0, header: () => undefined, chunks: [] };
    const request = {
      origin: url.origin,
      path: url.pathname + url.search,
      method: body === undefined ? 'GET' : 'POST',
      // An archive takes far longer to compress an image than to send it.
      headers: { ...headers, authorization, 'accept-encoding': 'identity' },
      body,
      signal,
    } as const;
    // A readable body would pause the parser at every chunk, and copy those that had queued.
    await agent.stream(request, (response) => {
      reply.status = response.statusCode;
      reply.header = (name) => [response.headers[name]].flat()[0];
      return this.#sinkFor(server, reply);
    });
    return reply;
  }

  #sinkFor(server: string, { header, chunks }: Reply): Writable {
    const { maxBytes = 256 * 2 ** 20 } = this.options;
    const claimed = Number(header('content-length') ?? 0);
    let [size, large] = [0, false];
    const sink: Writable = new Writable({
      highWaterMark: 2 ** 20,
      write: (chunk: Buffer, _, done) => {
        size += chunk.length;
        chunks.push(chunk);
        const expected = Math.max(size, claimed);
        if (expected > maxBytes) {
          done(new DicomWebError(`${server} sent more than the limit of ${maxBytes} bytes.`, { overLimit: true }));
        } else if (expected > LARGE_BYTES && !large) {
          large = true;
          void this.#large(() => {
            done();
            return finished(sink).catch(() => undefined);
          });
        } else done();
      },
    });
    return sink.on('error', () => {
      release(chunks);
    });
  }
}

export function textOf({ chunks }: Reply): string {
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** Undefined unless the body is JSON. */
export function jsonOf(reply: Reply): unknown {
  try {
    return JSON.parse(textOf(reply));
  } catch {
    return undefined;
  }
}
