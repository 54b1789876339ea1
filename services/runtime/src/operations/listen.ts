import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UsageError } from '@hilum/core';
import type { Runtime } from './runtime.ts';

/** Listens where the settings say, and gives the URL. When the runtime stops, requests in hand are answered first. */
export async function listen(runtime: Runtime, server: Server, defaultPort: number): Promise<string> {
  const { host, port = defaultPort } = runtime.settings;
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const { code = '' } = error as NodeJS.ErrnoException;
    const fix = ['EADDRINUSE', 'EACCES'].includes(code)
      ? 'Choose another port with --port or HILUM_PORT'
      : 'Check HILUM_HOST';
    throw new UsageError(`Cannot listen on port ${port} (${code}). ${fix}.`);
  });
  runtime.onStop('http', async () => {
    // A kept-alive connection that is busy now would otherwise stay open, and could bring more work for ever.
    server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
    const sweep = setInterval(() => {
      server.closeIdleConnections();
    }, 100);
    await once(server.close(), 'close');
    clearInterval(sweep);
  });
  const { address, family, port: bound } = server.address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${bound}`;
}
