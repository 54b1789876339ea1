// Installs and builds what is missing. With --tests, also the Python environment of the trainer and the outside judges.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import '../packages/cli/bin/check-node.js';

const environment = { ...process.env, UV_NATIVE_TLS: '1' };

function succeeds(command, stdio = ['ignore', 2, 2]) {
  return spawnSync(command, { shell: true, env: environment, stdio }).status === 0;
}

function run(command) {
  if (succeeds(command)) return;
  console.error(`Set-up failed at: ${command}`);
  process.exit(1);
}

const installed = 'node_modules/.package-lock.json';
if (!existsSync(installed) || statSync(installed).mtimeMs + 5000 < statSync('package-lock.json').mtimeMs) {
  console.error('Installing the dependencies, which takes a minute or two.');
  run('npm ci --loglevel=error');
}
run('npm run --silent build');

if (process.argv.includes('--tests')) {
  const uv = process.platform === 'win32' ? '.cache\\uv\\Scripts\\python -m uv' : '.cache/uv/bin/python -m uv';
  const sync = 'sync --locked --project models/training';
  if (succeeds('uv --version', 'ignore')) run(`uv ${sync}`);
  else if (succeeds(`${uv} --version`, 'ignore')) run(`${uv} ${sync}`);
  else if (succeeds('python3 -m venv .cache/uv', 'ignore'))
    run(`${uv.replace(/uv$/, 'pip')} install --quiet uv && ${uv} ${sync}`);
  else console.error('There is no Python 3 here, so the tests that need it are left out.');
}
