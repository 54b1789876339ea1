// The Kafka loop on real servers, after npm run build. Linux only.
//   node test/bench/hospital.js latency|throughput|memory [--studies N] [--side PIXELS]
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import kafkajs from 'kafkajs';
import { startServers } from '../../scripts/servers/index.js';
import { temporaryFolder, until } from '../../scripts/servers/server.js';
import { chestMaker } from '../hospital/support/chests.js';
import { store } from '../hospital/support/dicomweb.js';
import { arrival, produce } from '../hospital/support/kcat.js';
import { freshKeys, HILUM, Parts, startService } from '../hospital/support/site.js';
import { startRis } from '../support/ris.js';
import { cpuMs, heading, megabytes, row } from './measures.js';

/** One orchestrator with a RIS, for one worker at a time. Studies are in the archive before they are announced. */
async function startSite(parts, side) {
  const chest = await chestMaker(side);
  const filed = new Map();
  const ris = await parts.add(
    startRis(({ msg }, response) => {
      filed.set(msg.getSegment('OBX').getField(5), performance.now());
      ris.messages.length = 0;
      response.end();
    }),
  );
  const { kafka, orthanc, env: addresses } = await parts.add(startServers());
  const env = { ...addresses, ...freshKeys(), HILUM_BRIDGE: 'none', HILUM_HL7_URL: ris.url };
  const orchestrator = await parts.add(startService(['orchestrator'], env));
  const startWorker = (settings) => parts.add(startService(['worker'], { ...env, ...settings }));
  let made = 0;

  const stock = async (count) => {
    const uids = [];
    for (const end = made + count; made < end; made++) {
      const image = chest(made);
      await store(orthanc.dicomWebUrl, image);
      uids.push(image.studyUid);
    }
    return uids;
  };
  const delivered = (uids) => until('the results', () => uids.every((uid) => filed.has(uid)), { timeoutMs: 1_800_000 });
  const triage = (uids) => produce(kafka, 'study-arrived', uids.map(arrival)).then(() => delivered(uids));
  const emptyArchive = async () => {
    const ids = await (await fetch(`${orthanc.url}/patients`)).json();
    for (const id of ids) await (await fetch(`${orthanc.url}/patients/${id}`, { method: 'DELETE' })).text();
  };
  return { chest, kafka, orchestrator, startWorker, filed, stock, delivered, triage, emptyArchive };
}

/** A worker replies only once the report is stored, so its reply bounds that moment. */
async function latency(parts, { kafka, startWorker, stock, triage, delivered, filed }, count) {
  await startWorker();
  await triage(await stock(20));
  const client = new kafkajs.Kafka({ brokers: [kafka.broker], logLevel: kafkajs.logLevel.NOTHING });
  const [producer, consumer] = [client.producer(), client.consumer({ groupId: 'bench', maxWaitTimeInMs: 500 })];
  await parts.add({ stop: () => Promise.all([producer.disconnect(), consumer.disconnect()]) });
  const stored = new Map();
  await producer.connect();
  await consumer.subscribe({ topic: 'hilum.image-analysed', fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => stored.set(message.key.toString(), performance.now()) });

  const sent = new Map();
  for (const uid of await stock(count)) {
    await sleep(300 + 400 * Math.random());
    sent.set(uid, performance.now());
    await producer.send({ topic: 'hilum.study-arrived', messages: [{ value: arrival(uid) }] });
    await delivered([uid]);
  }
  await until('the replies', () => [...sent.keys()].every((uid) => stored.has(uid)));
  heading('From the event to', 'Median, ms', 'p95, ms', 'Longest, ms');
  for (const [name, ends] of Object.entries({ 'the stored report': stored, 'the ORU': filed })) {
    const times = [...sent].map(([uid, start]) => ends.get(uid) - start).sort((a, b) => a - b);
    row(name, ...[0.5, 0.95, 1].map((share) => times[Math.ceil(share * times.length) - 1].toFixed(0)));
  }
}

/** The difference between a short run and a long one, which leaves out the start and the warm-up. */
function analyzeCpuMs(chest, count) {
  const folder = temporaryFolder('bench');
  const [short, long] = [count, 2 * count].map((files) => {
    mkdirSync(join(folder, 'in'), { recursive: true });
    for (let number = 0; number < files; number++)
      writeFileSync(join(folder, 'in', `${number}.dcm`), chest(number).bytes);
    const before = cpuMs('self', 13);
    const args = ['analyze', 'in', '--json', '--out', `out-${files}`];
    execFileSync(HILUM, args, { cwd: folder, stdio: 'ignore' });
    return cpuMs('self', 13) - before;
  });
  rmSync(folder, { recursive: true });
  return (long - short) / count;
}

async function throughput(_, { chest, orchestrator, startWorker, stock, triage, emptyArchive }, count) {
  const analyze = analyzeCpuMs(chest, count);
  console.log(`hilum analyze --out: ${analyze.toFixed(1)} ms of CPU for each image\n`);
  heading(
    'Stored',
    'Worker, CPU ms',
    'Orchestrator, CPU ms',
    "Share of analyze's throughput per core",
    'Studies a second',
  );
  for (const capture of [false, true]) {
    const worker = await startWorker({ HILUM_CAPTURE: String(capture) });
    await triage(await stock(count));
    await emptyArchive();
    const uids = await stock(count);
    const used = () => [worker, orchestrator].map(({ pid }) => cpuMs(pid()));
    const [before, start] = [used(), performance.now()];
    await triage(uids);
    const rate = (1000 * count) / (performance.now() - start);
    const each = used().map((ms, index) => (ms - before[index]) / count);
    const share = `${Math.round((100 * analyze) / (each[0] + each[1]))}%`;
    row(capture ? 'Reports and captures' : 'Reports', ...each.map((ms) => ms.toFixed(1)), share, rate.toFixed(1));
    await worker.halt('SIGTERM');
    await emptyArchive();
  }
}

async function memory(_, { orchestrator, startWorker, stock, triage, emptyArchive }, count) {
  const worker = await startWorker();
  heading('Studies', 'Worker, MB', 'Orchestrator, MB');
  const step = Math.ceil(count / 20);
  for (let done = step; done <= count; done += step) {
    await triage(await stock(step));
    row(done, megabytes(worker.pid()), megabytes(orchestrator.pid()));
    await emptyArchive();
  }
}

const BENCHMARKS = {
  latency: { run: latency, studies: 100, side: 2048 },
  throughput: { run: throughput, studies: 400, side: 2048 },
  memory: { run: memory, studies: 10_000, side: 512 },
};

const options = { studies: { type: 'string' }, side: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const { run, studies, side } = { ...BENCHMARKS[positionals[0]], ...values };
if (!run) throw new Error(`Name one of ${Object.keys(BENCHMARKS).join(', ')}.`);
process.on('SIGINT', () => process.exit(130));

console.log(
  `${cpus().length} × ${cpus()[0].model}, Node ${process.version}; ${studies} studies, ${side} pixels wide\n`,
);
const parts = new Parts();
try {
  await run(parts, await startSite(parts, Number(side)), Number(studies));
} finally {
  await parts.stop();
}
