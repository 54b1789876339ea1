// Prints what one file costs once the pool is warm, counting every thread: node steady.js FILE THREADS OUT SECONDS
import { analyze } from '../../dist/index.js';

const [file, threads, out, seconds] = process.argv.slice(2);
const mark = (done) => ({ done, cpu: process.cpuUsage(), time: performance.now() });

let done = 0;
let first;
let start;
for await (const result of analyze(Array(20_000).fill(file), { threads: Number(threads), out })) {
  if (result.status !== 'analysed') throw new Error(result.reason.message);
  const now = mark(++done);
  first ??= now;
  if (!start && now.time - first.time > 1000 * seconds && done >= 4) start = now;
  if (start && now.time - start.time > 1000 * seconds && done - start.done >= 8) {
    const { user, system } = process.cpuUsage(start.cpu);
    const count = done - start.done;
    console.log(JSON.stringify({ cpu_ms: (user + system) / 1000 / count, wall_ms: (now.time - start.time) / count }));
    break;
  }
}
