import { rootCertificates } from 'node:tls';
import type { Agent } from 'undici';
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
    return new Agent({
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
      // A request cannot be aborted until it has a connection.
      connect: { timeout: Math.min(stallMs, timeoutMs), ...(ca && { ca: [...rootCertificates, ca] }) },
    });
  }

  async #exchange({ server, url, headers, authorization, body }: Call, signal: AbortSignal): Promise<Reply> {
    const agent = await (this.#agent ??= this.#openAgent());
    const response = await agent.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: body === undefined ? 'GET' : 'POST',
      // An archive takes far longer to compress an image than to send it.
      headers: { ...headers, authorization, 'accept-encoding': 'identity' },
      body,
      signal,
    });
    const header = (name: string): string | undefined => [response.headers[name]].flat()[0];
    const { maxBytes = 256 * 2 ** 20 } = this.options;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes || Number(header('content-length')) > maxBytes) {
        throw new DicomWebError(`${server} sent more than the limit of ${maxBytes} bytes.`, { overLimit: true });
      }
      chunks.push(chunk);
    }
    return { status: response.statusCode, header, chunks };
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
