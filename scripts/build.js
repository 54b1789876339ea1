// Bundles the workspaces into dist/. Third-party packages stay outside it, and load only with the chunk that uses them.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

const { metafile } = await build({
  entryPoints: {
    hilum: 'packages/cli/src/main.ts',
    index: 'packages/cli/src/index.ts',
    'analysis-thread': 'packages/inference/src/pool/analysis-thread.ts',
    'device-thread': 'packages/inference/src/runtime/device-thread.ts',
  },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  external: [...Object.keys(dependencies), 'onnxruntime-node'],
  metafile: true,
  logLevel: 'warning',
});

for (const path of readdirSync('dist').map((name) => `dist/${name}`)) {
  if (path.endsWith('.js') && !(path in metafile.outputs)) rmSync(path);
}

await import('./copy-onnx-runtime.js');
await import('../extension/build.js');
