import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, scratchFolder } from '../../../../test/support/outside.ts';
import { installedPath } from '../installation.ts';
import { loadPack } from '../pack/pack.ts';
import { Device } from '../runtime/device.ts';
import { AnalysisPool } from './analysis-pool.ts';
import { inOrder } from './in-order.ts';

const folder = installedPath('samples/studies');
const scratch = scratchFolder();
const files = readdirSync(folder).map((name) => join(folder, name));

async function probabilitiesWith(options) {
  const pool = await AnalysisPool.open(options);
  try {
    const outcomes = await Promise.all(files.map((file) => pool.analyse(readFileSync(file))));
    return outcomes.flatMap(({ analysis }) => analysis.findings.map(({ probability }) => probability));
  } finally {
    await pool.close();
  }
}

test('batches on a device thread give what single images give', async () => {
  const pack = await loadPack();
  const single = await probabilitiesWith({ pack });
  const batched = await probabilitiesWith({ pack, device: await Device.open(pack, 'cpu') });
  expect(batched).toHaveLength(12 * 14);
  batched.forEach((probability, i) => expect(probability).toBeCloseTo(single[i], 3));
});

describeWith(['gpu'], 'on a GPU', () => {
  test("every probability is within 0.02 of the CPU's", async () => {
    const [cpu, cuda] = [await probabilitiesWith({}), await probabilitiesWith({ device: 'cuda' })];
    expect(Math.max(...cuda.map((probability, i) => Math.abs(probability - cpu[i])))).toBeLessThan(0.02);
  });
});

test('work that a device never answers fails, and the device counts as dead', async () => {
  const device = await Device.open(await loadPack(), 'cpu');
  expect(await device.watch(Promise.resolve(1), 10)).toBe(1);
  expect(device.alive).toBe(true);
  await expect(device.watch(new Promise(() => undefined), 10)).rejects.toThrow('stopped answering');
  expect(device.alive).toBe(false);
  await device.close();
});

test('auto takes the CPU where there is no CUDA provider', async () => {
  const pool = await AnalysisPool.open({ device: 'auto', threads: 1 });
  expect(pool).toMatchObject({ provider: 'cpu', healthy: true });
  await pool.close();
});

test('a thread that dies is replaced, by one with the same pack whatever has become of its folder', async () => {
  const pack = join(scratch, 'pack');
  cpSync(installedPath('models/default'), pack, { recursive: true });
  const pool = await AnalysisPool.open({ pack, threads: 2 });
  const before = await Promise.all(files.map((file) => pool.analyse(file)));
  const head = join(pack, pool.pack.manifest.members[0].head);
  writeFileSync(head, readFileSync(head).fill(0));
  await pool.threads.threads[0].terminate();
  expect(await Promise.all(files.map((file) => pool.analyse(file)))).toEqual(before);
  rmSync(pack, { recursive: true });
  await pool.threads.threads[0].terminate();
  expect(await Promise.all(files.map((file) => pool.analyse(file)))).toEqual(before);
  await pool.close();
});

test('inOrder keeps the order, and no more than its width at work', async () => {
  let [running, most] = [0, 0];
  const work = async (delay) => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, delay));
    running--;
    return delay;
  };
  const results = [];
  for await (const result of inOrder([9, 1, 5, 0, 3, 2], 3, work)) results.push(result);
  expect({ results, most }).toEqual({ results: [9, 1, 5, 0, 3, 2], most: 3 });
});
