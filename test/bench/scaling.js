// Each interface at a usual size and at ten times that, after npm run build. Linux only.
//   node test/bench/scaling.js [analyze|tables|endpoint|archive]...
import { spawnSync } from 'node:child_process';
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from 'd3-array';
import pLimit from 'p-limit';
import { temporaryFolder, until } from '../../scripts/servers/server.js';
import { accessionOf, chestMaker } from '../hospital/support/chests.js';
import { freshKeys, HILUM, startService } from '../hospital/support/site.js';
import { cpuMs, heading, megabytes, row } from './measures.js';

const chest = await chestMaker(512);
const scratch = temporaryFolder('bench');
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const numbers = (count) => Array.from({ length: count }, (_, number) => number);

/** With `repeating`, the files are links to six pictures. */
function folderOf(name, count, repeating) {
  const folder = join(scratch, `${name}-${count}`);
  mkdirSync(folder);
  for (const number of numbers(count)) {
    const path = join(folder, `${number}.dcm`);
    if (repeating && number >= 6) linkSync(join(folder, `${number % 6}.dcm`), path);
    else writeFileSync(path, chest(number).bytes);
  }
  return folder;
}

function command(count, ...args) {
  const usage = join(scratch, 'usage');
  const timed = ['-o', usage, '-f', '%U %S %M', HILUM, ...args];
  if (spawnSync('/usr/bin/time', timed, { stdio: ['ignore', 'ignore', 'inherit'] }).status !== 0) process.exit(1);
  const [user, system, kilobytes] = readFileSync(usage, 'utf8').split(' ').map(Number);
  row(`hilum ${args[0]}`, count, ((1000 * (user + system)) / count).toFixed(1), Math.round(kilobytes / 1024));
}

function analyze(count) {
  command(count, 'analyze', folderOf('analyze', count, true), '--out', join(scratch, `reports-${count}`));
}

function tables(count) {
  const folder = folderOf('tables', count, true);
  const table = join(folder, 'labels.csv');
  const labelOf = (number) => ['Pneumothorax', 'No Finding', 'Effusion', 'No Finding'][number % 6] ?? 'No Finding';
  writeFileSync(
    table,
    ['name,labels', ...numbers(count).map((number) => `${number}.dcm,${labelOf(number)}`)].join('\n'),
  );
  command(count, 'evaluate', table, '--report', join(folder, 'report.html'));
  command(count, 'calibrate', table, '--findings', 'Effusion,Pneumothorax', '--out', join(scratch, `pack-${count}`));
}

async function service(title, count, args, env, work) {
  const started = await startService(args, env);
  try {
    const after = await work(started);
    row(title, count, (cpuMs(started.pid()) / count).toFixed(1), megabytes(started.pid(), 'VmHWM'));
    await after?.();
  } finally {
    await started.stop();
  }
}

function endpoint(count) {
  const env = freshKeys();
  const headers = { authorization: `Bearer ${env.HILUM_SERVICE_KEYS}` };
  return service("The worker's endpoint", count, ['worker'], env, async ({ url }) => {
    await pLimit(8).map(numbers(count), async (number) => {
      const reply = await fetch(`${url}/analyze`, { method: 'POST', headers, body: chest(number).bytes });
      if ((await reply.json()).status !== 'analysed') throw new Error(`HTTP ${reply.status}`);
    });
  });
}

function archive(count) {
  return service(
    'hilum serve: import and triage',
    count,
    ['serve', folderOf('archive', count)],
    {},
    async ({ json }) => {
      const triaged = async () =>
        Object.values((await json('api/worklist/counts')).priority).reduce((a, b) => a + b) >= count;
      await until('the triage', triaged, { everyMs: 1000, timeoutMs: 1_800_000 });
      return async () => {
        for (const query of [`AccessionNumber=${accessionOf(7)}`, 'PatientName=*N1000000*&limit=25']) {
          const times = [];
          for (let round = 0; round < 50; round++) {
            const start = performance.now();
            await json(`dicom-web/studies?${query}`);
            times.push(performance.now() - start);
          }
          row(`Search by ${query.split('=')[0]}, wall time`, count, median(times).toFixed(1), '');
        }
      };
    },
  );
}

const USUAL = new Map([
  [analyze, 1000],
  [tables, 200],
  [endpoint, 100],
  [archive, 100],
]);

heading('Interface', 'Images', 'CPU ms for each, with the start', 'Peak MB');
for (const [run, count] of USUAL) {
  if (process.argv.length > 2 && !process.argv.includes(run.name)) continue;
  await run(count);
  await run(10 * count);
}
