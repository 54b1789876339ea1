// Makes dist/viewer: OHIF as it was published, our app-config.js, and under hilum/ the files that any OHIF can load.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { unpackOhif } from './unpack-ohif.js';

const VIEWER = 'dist/viewer';
const PLUGIN = join(VIEWER, 'hilum');
const INPUTS = '.cache/viewer-inputs.json';
const BROWSER = { bundle: true, platform: 'browser', target: 'es2022', metafile: true, logLevel: 'warning' };

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs;

function isCurrent() {
  if (!modifiedAt(INPUTS)) return false;
  return Object.entries(JSON.parse(readFileSync(INPUTS, 'utf8'))).every(([path, time]) => modifiedAt(path) === time);
}

await unpackOhif(VIEWER);

if (!isCurrent()) {
  const results = await Promise.all([
    build({ ...BROWSER, entryPoints: ['extension/src/app-config.ts'], outdir: VIEWER }),
    build({
      ...BROWSER,
      entryPoints: ['extension/src/extension.tsx', 'extension/src/mode.ts', 'extension/src/styles.css'],
      outdir: PLUGIN,
      format: 'esm',
      splitting: true,
      minify: true,
    }),
  ]);
  const [inputs, outputs] = ['inputs', 'outputs'].map((side) =>
    results.flatMap(({ metafile }) => Object.keys(metafile[side])),
  );
  for (const name of readdirSync(PLUGIN)) {
    if (!outputs.some((path) => basename(path) === name)) rmSync(join(PLUGIN, name), { force: true });
  }
  const watched = [...inputs, ...outputs, 'extension/build.js'].filter(modifiedAt);
  mkdirSync('.cache', { recursive: true });
  writeFileSync(INPUTS, JSON.stringify(Object.fromEntries(watched.map((path) => [path, modifiedAt(path)]))));
}
