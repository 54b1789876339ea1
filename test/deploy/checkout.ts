import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { freePorts } from '../support/orthanc.ts';
import { ROOT } from '../support/outside.ts';
import { eventually } from '../support/waiting.ts';

/** What a shell outside this test run would have. */
export const PLAIN_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_ENV)/.test(name))),
  // With a value that it does not know, the script that calls NuGet fails, even where NuGet is in reach.
  ONNXRUNTIME_NODE_INSTALL: 'must-not-run',
};

export function shell(cwd, command, env = {}) {
  return execFileSync('sh', ['-ec', command], {
    cwd,
    env: { ...PLAIN_ENV, ...env },
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: 2 ** 26,
  });
}

/** The working tree as a repository of its own, with nothing installed or built, and no research data beside it. */
export function freshCheckout(folder) {
  const files = shell(ROOT, 'git ls-files -z --cached --others --exclude-standard').split('\0');
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  shell(folder, 'git init -q && git add -A && git -c user.name=test -c user.email=test@example.org commit -qm test');
  return folder;
}

/** Starts a command that serves the twelve demo studies on the port given last, and sees the list and the viewer. */
export async function expectToServe(program, args, options) {
  const [port] = await freePorts(1);
  const child = spawn(program, [...args, '--port', String(port)], {
    env: PLAIN_ENV,
    stdio: 'ignore',
    detached: true,
    ...options,
  });
  const exited = once(child, 'exit');
  const get = (path) => fetch(`http://127.0.0.1:${port}${path}`, { headers: { accept: 'text/html, */*' } });
  try {
    await eventually(async () => {
      const { rows } = await (await get('/api/worklist')).json();
      expect(rows.map(({ state }) => state)).toEqual(Array(12).fill('triaged'));
    }, 300_000);
    expect(await (await get('/')).text()).toContain('app-config.js');
  } finally {
    // The whole group, as Ctrl-C would signal it: npm does not pass a signal on through its shell.
    process.kill(-child.pid, 'SIGINT');
    await exited;
  }
}
