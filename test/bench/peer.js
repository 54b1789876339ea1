// Hilum beside the baseline pipeline, from file to stored report: npm run bench [-- PATTERN]
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { heading, row } from './measures.js';

const PYTHON = 'models/training/.venv/bin/python';
const PEER = '../shared/tools/peer.py';
const CHESTS = '.cache/bench-chests';

if (!existsSync(PEER)) throw new Error(`The benchmark needs the baseline, ${PEER}, and the research data beside it.`);
if (!existsSync(CHESTS)) {
  mkdirSync(`${CHESTS}.partial`, { recursive: true });
  execFileSync(PYTHON, ['test/bench/chests.py', '../shared/data/dicom/wg04_rg1_j2k_lossy.dcm', `${CHESTS}.partial`]);
  renameSync(`${CHESTS}.partial`, CHESTS);
}
const out = mkdtempSync(join(tmpdir(), 'hilum-bench-'));
process.on('exit', () => rmSync(out, { recursive: true }));

/** Runs a command under GNU time. */
function measured(...command) {
  const start = performance.now();
  const env = {
    ...process.env,
    PYTHONDONTWRITEBYTECODE: '',
    OMP_NUM_THREADS: '1',
    OPENBLAS_NUM_THREADS: '1',
    OPENCV_FOR_THREADS_NUM: '1',
  };
  const { status, stdout, stderr } = spawnSync('/usr/bin/time', ['-f', '%M', ...command], { encoding: 'utf8', env });
  if (status !== 0) throw new Error(stderr);
  const megabytes = Number(stderr.trim().split('\n').at(-1)) / 1024;
  return { ...JSON.parse(stdout), totalMs: performance.now() - start, megabytes };
}

const peer = (file, repeat) =>
  measured(PYTHON, PEER, '--threads', '1', '--repeat', String(repeat), join(out, 'peer'), file);
/** Held to its cores, so that one thread cannot lean on the other core for compiling and collecting. */
function steady(file, cores, seconds) {
  const command = ['node', 'test/bench/steady.js', file, cores, mkdtempSync(join(out, 'hilum-')), seconds];
  return measured('taskset', '--cpu-list', `0-${cores - 1}`, ...command);
}
const once = (file) => measured('packages/cli/bin/hilum.js', 'analyze', file, '--json', '--out', out);
const median = (run) => [run(), run(), run()].sort((a, b) => a - b)[1];
const pair = (theirs, ours) => [theirs.toFixed(0), ours.toFixed(0), `${(theirs / ours).toFixed(1)}×`];

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n`);
heading('Encoding', 'Width', 'Peer, CPU ms', 'Hilum, CPU ms', 'Ratio', 'Peer, peak MB', 'Hilum, peak MB', 'Ratio');
const pattern = new RegExp(process.argv[2] ?? '');
for (const name of readdirSync(CHESTS).filter((name) => pattern.test(name))) {
  const [theirs, ours] = [peer(join(CHESTS, name), 3), steady(join(CHESTS, name), '1', '4')];
  const [, encoding, width] = /(.*)-(\d+)/.exec(name);
  row(encoding, width, ...pair(theirs.cpu_ms, ours.cpu_ms), ...pair(theirs.megabytes, ours.megabytes));
}

const usual = join(CHESTS, 'uncompressed-2048.dcm');
// The peer always reads a file twice, so its second reading is taken off.
const peerStart = median(() => {
  const { totalMs, wall_ms } = peer(usual, 1);
  return totalMs - wall_ms;
});
const [theirs, ours, ratio] = pair(
  peerStart,
  median(() => once(usual).totalMs),
);
console.log(`\nCold start to first result: peer ${theirs} ms, Hilum ${ours} ms, ${ratio}`);
const scaling = median(() => steady(usual, '1', '6').wall_ms / steady(usual, '2', '6').wall_ms);
console.log(`Two cores against one: ${scaling.toFixed(2)}×`);
