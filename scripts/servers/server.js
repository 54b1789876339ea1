import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_DEADLINE_MS = 120_000;

/** Ports that were all free at once. */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** The first truthy result of `probe`. */
export async function until(what, probe, { timeoutMs = 60_000, everyMs = 50 } = {}) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(everyMs)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${what}`);
}

export function temporaryFolder(name) {
  return mkdtempSync(join(tmpdir(), `hilum-${name}-`));
}

/**
 * Starts a program, and waits until `isUp` gives true. Its output goes to `output.log` in `folder`.
 * `halt` ends it as a crash would and keeps the folder for `start`; `stop` removes the folder too.
 */
export async function startServer({ folder, command, args, options = {}, isUp, crashSignal = 'SIGKILL' }) {
  const logFile = join(folder, 'output.log');
  const log = () => readFileSync(logFile, 'utf8');
  let child;
  const running = () => child.exitCode === null && child.signalCode === null;

  async function halt(signal = crashSignal) {
    if (running() && child.kill(signal)) await once(child, 'exit');
    return child.exitCode;
  }

  async function start() {
    const output = openSync(logFile, 'a');
    child = spawn(command, args, { ...options, stdio: ['ignore', output, output] });
    closeSync(output);
    const kill = child.kill.bind(child, crashSignal);
    process.on('exit', kill);
    child.on('exit', () => process.off('exit', kill));
    await once(child, 'spawn');
    for (const deadline = Date.now() + START_DEADLINE_MS; running() && Date.now() < deadline; await sleep(100)) {
      if (await isUp().catch(() => false)) return;
    }
    await halt();
    throw new Error(`${command} did not start:\n${log().slice(-3000)}`);
  }

  await start();
  return {
    folder,
    log,
    running,
    pid: () => child.pid,
    start,
    halt,
    restart: () => halt().then(start),
    stop: () => halt().then(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })),
  };
}
