import { createServer } from 'node:http';
import { testRuntime } from '../../../../test/support/runtime.ts';
import { until } from '../../../../test/support/waiting.ts';
import { isLoopback } from '../access.ts';
import { listen } from './listen.ts';
import { counter } from './metrics.ts';
import { operationsHandler } from './probes.ts';
import { repeat } from './repeat.ts';

async function serving(runtime) {
  const handler = operationsHandler(runtime);
  const server = createServer((request, response) => handler(request, response, () => response.writeHead(404).end()));
  return listen(runtime, server, 0);
}

test('probes name what fails and keep the cause for the log; one that hangs fails', async () => {
  const runtime = testRuntime();
  const url = await serving(runtime);
  runtime.probes.ready('database', () => Promise.reject(new Error('No route to db.example.org')));
  runtime.probes.ready('bus:test', () => new Promise(() => undefined));
  counter(runtime, 'hilum_test_total', 'Tests').inc();
  counter(runtime, 'hilum_test_total', 'Tests').inc();

  const ready = await fetch(`${url}/readyz`);
  expect([ready.status, (await ready.json()).checks]).toEqual([
    503,
    { running: 'ok', database: 'failing', 'bus:test': 'failing' },
  ]);
  expect(runtime.logs).toContainEqual(expect.objectContaining({ level: 'warn', cause: 'No route to db.example.org' }));
  const statuses = ['healthz', 'readyz?exclude=bus&exclude=database', 'other'].map(
    async (path) => (await fetch(`${url}/${path}`)).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  expect(await (await fetch(`${url}/metrics`)).text()).toContain('hilum_test_total 2');
  await runtime.stop();
});

test('a port that is taken is a mistake with a fix', async () => {
  const first = testRuntime();
  const { port } = new URL(await serving(first));
  await expect(serving(testRuntime({ HILUM_PORT: port }))).rejects.toThrow(/EADDRINUSE.*--port/);
  await first.stop();
});

test('parts stop once, the last first, even past one that fails', async () => {
  const runtime = testRuntime();
  const stopped = [];
  runtime.onStop('first', () => stopped.push('first'));
  runtime.onStop('faulty', () => Promise.reject(new Error('No.')));
  runtime.onStop('last', () => stopped.push('last'));
  await Promise.all([runtime.stop(), runtime.stop()]);
  expect([stopped, (await runtime.probes.run('ready')).status]).toEqual([['last', 'first'], 'failing']);
});

test('a repeated task outlives its failures, and its pause does not hold up a stop', async () => {
  const runtime = testRuntime();
  let runs = 0;
  repeat(runtime, 'task', 3_600_000, () => (++runs < 2 ? Promise.reject(new Error('No.')) : Promise.resolve()));
  await until('a second run', () => runs === 2);
  await runtime.stop();
  expect(runs).toBe(2);
});

test("an error is logged by its message alone, without a query's parameters", () => {
  const runtime = testRuntime();
  runtime.log.error({ err: Object.assign(new Error('Deadlock.'), { parameters: ['Müller'] }) }, 'A query failed');
  expect(runtime.logs).toEqual([
    { level: 'error', time: expect.any(String), service: 'test', err: 'Deadlock.', msg: 'A query failed' },
  ]);
});

test('only loopback counts as loopback', () => {
  const hosts = ['127.0.0.1', '127.8.0.1', 'LocalHost', '[::1]', '0.0.0.0', '::', '127.0.0.1.example.org', ''];
  expect(hosts.filter(isLoopback)).toEqual(hosts.slice(0, 4));
});
