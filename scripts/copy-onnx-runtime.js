// Puts ONNX Runtime in dist/node_modules, so that the package carries it and need not depend on it: as a dependency, its
// install script would fetch a CUDA library from NuGet, and fail the install where that is out of reach.
// It takes this machine's binaries, or with --all-platforms every one's.
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const COPIES = 'dist/node_modules';
const MANIFEST = 'onnxruntime-node/package.json';
const platform = process.argv.includes('--all-platforms') ? [] : [process.platform, process.arch];
const PARTS = [
  'onnxruntime-common/package.json',
  'onnxruntime-common/dist',
  'onnxruntime-node/dist',
  join('onnxruntime-node/bin/napi-v6', ...platform),
  MANIFEST,
];
/** DirectML has a licence of its own, and Windows loads it only for a provider that we do not use. */
const filter = (path) => !/(DirectML|dxcompiler)\.dll$/.test(path);

const manifestIn = (folder) => existsSync(join(folder, MANIFEST)) && readFileSync(join(folder, MANIFEST), 'utf8');

// A copy of the same version stays, since a running process may have it loaded, and a CUDA provider may lie in it.
if (manifestIn(COPIES) !== manifestIn('node_modules')) rmSync(COPIES, { recursive: true, force: true });
for (const part of PARTS)
  cpSync(join('node_modules', part), join(COPIES, part), { recursive: true, force: false, filter });
