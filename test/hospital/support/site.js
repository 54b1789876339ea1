import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePorts, startServer, temporaryFolder } from '../../../scripts/servers/server.js';

export const HILUM = fileURLToPath(new URL('../../../packages/cli/bin/hilum.js', import.meta.url));

/** The built command as a service, with none of this shell's settings. Its own `env` is read at each restart. */
export async function startService(args, env, { folder = temporaryFolder(args[0]), port } = {}) {
  port ??= (await freePorts(1))[0];
  const url = `http://127.0.0.1:${port}`;
  const headers = env.HILUM_ADMIN_KEYS ? { authorization: `Bearer ${env.HILUM_ADMIN_KEYS}` } : {};
  const get = (path) => fetch(`${url}/${path}`, { headers });
  const ownEnv = { ...env, PATH: dirname(process.execPath) };
  const server = await startServer({
    folder,
    command: HILUM,
    args: [...args, '--port', String(port)],
    options: { env: ownEnv, cwd: folder },
    isUp: async () => (await get('readyz?exclude=bus')).ok,
  });
  const json = async (path) => {
    const reply = await get(path);
    if (!reply.ok) throw new Error(`${path}: HTTP ${reply.status}`);
    return reply.json();
  };
  return { ...server, name: args[0], env: ownEnv, url, get, json };
}

export function freshKeys() {
  return { HILUM_ADMIN_KEYS: randomBytes(24).toString('hex'), HILUM_SERVICE_KEYS: randomBytes(24).toString('hex') };
}

export async function worklist(orchestrator) {
  const rows = [];
  for (let after = ''; after !== undefined;) {
    const page = await orchestrator.json(
      `api/worklist?view=all&limit=1000${after && `&after=${encodeURIComponent(after)}`}`,
    );
    rows.push(...page.rows);
    after = page.next;
  }
  return rows;
}

/** Keeps what has been started, and stops it in the opposite order. */
export class Parts {
  #parts = [];

  async add(starting) {
    const part = await starting;
    this.#parts.push(part);
    return part;
  }

  /** Side by side. If one fails, the others are still kept for `stop`. */
  async addAll(startings) {
    const adding = startings.map((starting) => this.add(starting));
    await Promise.allSettled(adding);
    return Promise.all(adding);
  }

  async stop() {
    for (const part of this.#parts.splice(0).reverse()) await part.stop();
  }
}
