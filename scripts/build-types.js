// Gathers the library's types from the workspaces into dist/index.d.ts.
import { fileURLToPath } from 'node:url';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';

const workspaces = {
  name: 'workspaces',
  resolveId: (id) => (id.startsWith('@hilum/') ? fileURLToPath(import.meta.resolve(id)) : null),
};

const bundle = await rollup({
  input: 'packages/cli/src/index.ts',
  external: /^node:/,
  treeshake: { moduleSideEffects: false },
  plugins: [workspaces, dts({ tsconfig: 'tsconfig.json' })],
});
await bundle.write({ file: 'dist/index.d.ts' });
