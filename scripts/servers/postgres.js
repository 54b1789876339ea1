import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePorts, startServer, temporaryFolder } from './server.js';

const DEBIAN_HOME = '/usr/lib/postgresql';
const run = promisify(execFile);

/** Debian keeps the server's programs off the PATH. */
function program(name) {
  const newest = existsSync(DEBIAN_HOME) && Math.max(...readdirSync(DEBIAN_HOME).map(Number));
  return newest ? join(DEBIAN_HOME, String(newest), 'bin', name) : name;
}

/** PostgreSQL refuses to run as root. */
function owner() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** An empty cluster with a password made for it. */
export async function startPostgres() {
  const folder = temporaryFolder('postgres');
  const [port] = await freePorts(1);
  const password = randomBytes(16).toString('hex');
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  const options = { ...owner(), cwd: folder };
  writeFileSync(passwordFile, password);
  if (options.uid) chownSync(folder, options.uid, options.gid);

  const access = ['--username=hilum', `--pwfile=${passwordFile}`, '--auth=scram-sha-256'];
  await run(program('initdb'), [...access, '--encoding=UTF8', '--locale=C.UTF-8', '--no-sync', data], options);
  const server = await startServer({
    folder,
    command: program('postgres'),
    args: ['-D', data, '-h', '127.0.0.1', '-p', String(port), '-k', ''],
    options,
    isUp: () => run(program('pg_isready'), ['-h', '127.0.0.1', '-p', String(port)]).then(() => true),
    // Immediate shutdown: the next start recovers from the log, and no back-end is left behind as after SIGKILL.
    crashSignal: 'SIGQUIT',
  });
  const url = `postgres://hilum:${password}@127.0.0.1:${port}/postgres`;
  return { ...server, url, env: { HILUM_DATABASE_URL: url } };
}
