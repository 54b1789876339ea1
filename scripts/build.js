// Bundles the workspaces into dist/. Third-party packages stay outside it, and load only with the chunk that uses them.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

await build({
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
  external: Object.keys(dependencies),
  logLevel: 'warning',
});

await import('../extension/build.js');
