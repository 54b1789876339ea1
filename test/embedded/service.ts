import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { HILUM, ROOT } from '../support/outside.ts';
import { until } from '../support/waiting.ts';

export const SAMPLES = join(ROOT, 'samples/studies');

export function sample(name) {
  return readFileSync(join(SAMPLES, `${name}.dcm`));
}

/** By node:http, which unlike fetch sends any header and any path as given. */
function call(url, path, { method, headers, body, json, key } = {}) {
  const content = json === undefined ? body : JSON.stringify(json);
  const options = {
    path,
    method: method ?? (content === undefined ? 'GET' : 'POST'),
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
    agent: false,
  };
  return new Promise((resolve, reject) => {
    const read = async (response) => {
      const bytes = Buffer.concat(await response.toArray());
      const text = bytes.toString();
      const json = /^application\/.*json/.test(response.headers['content-type']) ? JSON.parse(text) : undefined;
      return { status: response.statusCode, headers: response.headers, bytes, text, json };
    };
    request(url, options, (response) => resolve(read(response)))
      .on('error', reject)
      .end(content);
  });
}

/** Runs `hilum serve` or `hilum orchestrator` until `stop`, which gives its exit status. */
export async function startService(args, env = {}) {
  const child = spawn(process.execPath, [HILUM, ...args], {
    env: { ...process.env, HILUM_PORT: '0', HILUM_THREADS: '1', ...env },
  });
  const ended = once(child, 'close');
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
  const [, url] = await until('the service', () => {
    if (child.exitCode !== null) throw new Error(output.stderr);
    return args[0] === 'serve' ? /Hilum is at (\S+)\n/.exec(output.stdout) : /"url":"(.+?)"/.exec(output.stderr);
  });
  return {
    url,
    output,
    call: (path, options) => call(url, path, options),
    /** The worklist, once it has this many studies and none is pending. */
    finished: (count, options) =>
      until(
        `${count} finished studies`,
        async () => {
          const { rows } = (await call(url, '/api/worklist?view=all&limit=1000', options)).json;
          return rows.length === count && rows.every(({ state }) => state !== 'pending') && rows;
        },
        { everyMs: 200 },
      ),
    stop: async (signal = 'SIGTERM') => {
      child.kill(signal);
      return (await ended)[0];
    },
  };
}
