import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { startWorker } from '@hilum/ai-worker';
import { imageAnalysedSchema } from '@hilum/core';
import { DicomWebClient, readDicom, readReportBytes } from '@hilum/dicom';
import { AnalysisPool } from '@hilum/inference';
import { MemoryBus } from '@hilum/runtime';
import { serveArchive } from '../support/archive.ts';
import { collect } from '../support/bus-contract.ts';
import { hilum, HILUM, ROOT, scratchFolder } from '../support/outside.ts';
import { testRuntime } from '../support/runtime.ts';
import { until } from '../support/waiting.ts';
import { chestMaker } from './support/chests.js';
import { reportsIn } from './support/dicomweb.js';
import { freshKeys, startService } from './support/site.js';

const SAMPLE = join(ROOT, 'samples/studies/pneumothorax-1.dcm');
const sample = readFileSync(SAMPLE);

describe('a request on the bus', () => {
  const folder = scratchFolder();
  let pool, served, chest;
  beforeAll(async () => {
    [pool, served, chest] = await Promise.all([
      AnalysisPool.open({ threads: 1 }),
      serveArchive(folder),
      chestMaker(320),
    ]);
  });
  afterAll(() => Promise.all([pool.close(), served.stop()]));

  async function outcomesFor(bytes, { times = 1, attempt = 1, store = true, env, baseUrl = served.url } = {}) {
    const runtime = testRuntime(env);
    const [bus, archive] = [new MemoryBus(runtime), new DicomWebClient({ baseUrl, retries: 0 })];
    await startWorker(runtime, { bus, archive, pool });
    const replies = await collect(bus, { topics: ['image-analysed'], schema: imageAnalysedSchema });
    const { studyUid, seriesUid, sopInstanceUid } = readDicom(bytes).source;
    const event = {
      version: 1,
      image: { studyUid, seriesUid, sopInstanceUid },
      createdAt: '2026-03-02T09:00:00Z',
      attempt,
      store,
    };
    await bus.publish(Array(times).fill({ topic: 'image-requested', key: '', event }));
    await replies.reach(times);
    await Promise.all([runtime.stop(), archive.close()]);
    return { outcomes: replies.handled.map(({ outcome }) => outcome), reports: await reportsIn(served.url, studyUid) };
  }
  const stored = (bytes) => served.archive.store(bytes).then(() => bytes);

  /** `answer` may give a status and a file in the archive's place. */
  async function through(answer, work) {
    const proxy = createServer(async (call, response) => {
      const body = await buffer(call);
      const [status, file] = answer(call, body) || [];
      if (status) return response.writeHead(status, { 'content-type': 'application/dicom' }).end(file);
      const { method, headers } = call;
      const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      request(new URL(call.url, served.url), { method, headers }, relay).end(body);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const baseUrl = `http://127.0.0.1:${proxy.address().port}${new URL(served.url).pathname}`;
    return work(baseUrl).finally(() => proxy.close().closeAllConnections());
  }

  test('made three times at once stores one report and one capture, and gets the same reply', async () => {
    const { outcomes, reports } = await outcomesFor(await stored(sample), { times: 3 });
    expect(reports).toHaveLength(1);
    expect(outcomes[0]).toMatchObject({ report: { sopInstanceUid: reports[0].uid }, capture: expect.anything() });
    expect(outcomes[0].analysis).toEqual(readReportBytes(new Uint8Array(reports[0].bytes)).analysis);
    expect(outcomes).toEqual(Array(3).fill(outcomes[0]));
  });

  test('sent again is answered from the stored report, with no second analysis', async () => {
    const bytes = await stored(chest(5).bytes);
    const analyse = jest.spyOn(pool, 'analyse');
    const [first] = (await outcomesFor(bytes, { attempt: 2 })).outcomes;
    const [second] = (await outcomesFor(bytes, { attempt: 3 })).outcomes;
    expect(second).toEqual({ ...first, capture: undefined });
    expect(analyse).toHaveBeenCalledTimes(1);
  });

  test.each([
    ['the request', 1, { store: false }],
    ["the worker's own setting", 2, { env: { HILUM_SHADOW: 'true' } }],
  ])('stores nothing in shadow mode, by %s', async (_, study, options) => {
    const { outcomes, reports } = await outcomesFor(await stored(chest(study).bytes), options);
    expect([outcomes[0].status, outcomes[0].report, reports]).toEqual(['analysed', undefined, []]);
  });

  test('gives the analysis of an image whose report the archive will not take', async () => {
    const bytes = await stored(chest(6).bytes);
    const full = jest.spyOn(served.archive, 'store').mockRejectedValue(new Error('The disk is full.'));
    const { outcomes, reports } = await outcomesFor(bytes).finally(() => full.mockRestore());
    const reason = { message: expect.stringMatching(/could not be stored.*500/) };
    expect([outcomes, reports]).toMatchObject([
      [{ transient: true, reason, analysis: { priority: expect.any(String) } }],
      [],
    ]);
  });

  test('stores the report where the archive refuses its capture', async () => {
    const bytes = await stored(chest(12).bytes);
    const refuses = (_, body) => body.includes('Hilum AI overlay') && [413];
    const { outcomes, reports } = await through(refuses, (baseUrl) => outcomesFor(bytes, { baseUrl }));
    expect(outcomes).toMatchObject([{ status: 'analysed', report: { sopInstanceUid: reports[0].uid } }]);
    expect(outcomes[0].capture).toBeUndefined();
  });

  test.each([
    ['everything', 7, () => true],
    ['a store', 8, ({ method }) => method === 'POST'],
    ['an image that it lists', 9, ({ url }) => url.includes('/series/')],
  ])('is to be tried again where the archive answers 404 to %s', async (_, study, matches) => {
    const bytes = await stored(chest(study).bytes);
    const { outcomes } = await through(
      (call) => matches(call) && [404],
      (baseUrl) => outcomesFor(bytes, { baseUrl }),
    );
    expect(outcomes).toMatchObject([{ status: 'failed', transient: true }]);
  });

  test.each([
    ["another image's report", 10, async () => (await outcomesFor(await stored(sample))).reports[0].bytes],
    ['bytes that are no report', 11, () => 'DICM'],
  ])('is analysed afresh where the archive gives %s for its own', async (_, study, make) => {
    const [image, lie] = [chest(study), [200, Buffer.from(await make())]];
    const lies = ({ url }) => url.includes('/instances/') && !url.endsWith(image.sopInstanceUid) && lie;
    const bytes = await stored(image.bytes);
    const { outcomes, reports } = await through(lies, (baseUrl) => outcomesFor(bytes, { baseUrl, attempt: 2 }));
    expect(reports).toHaveLength(1);
    expect(outcomes[0].analysis).toEqual((await pool.analyse(bytes)).analysis);
  });

  test("tells an archive that is down from an image's own fault", async () => {
    const stopped = await serveArchive(folder);
    await stopped.stop();
    const outcomeFor = async (...args) => (await outcomesFor(...args)).outcomes[0];
    const archiveError = { status: 'failed', reason: { code: 'archive-error' } };
    expect(await outcomeFor(sample, { baseUrl: stopped.url })).toMatchObject({ ...archiveError, transient: true });
    expect(await outcomeFor(chest(3).bytes)).toMatchObject({ ...archiveError, transient: false });
    expect(await outcomeFor(await stored(chest(4, 0, 'corrupt').bytes))).toMatchObject({
      status: 'failed',
      transient: false,
    });
  });
});

describe('a file posted to the worker', () => {
  const env = { ...freshKeys(), HILUM_THREADS: '1' };
  const authorization = `Bearer ${env.HILUM_SERVICE_KEYS}`;
  let worker;
  beforeAll(async () => (worker = await startService(['worker'], env)));
  afterAll(() => worker.stop());

  const post = (body, headers = {}) =>
    fetch(`${worker.url}/analyze`, { method: 'POST', body, headers: { authorization, ...headers } });
  const begin = (headers) =>
    request(`${worker.url}/analyze`, { method: 'POST', headers: { authorization, ...headers } }).on(
      'error',
      () => undefined,
    );

  test('gets what hilum analyze prints, or the report itself', async () => {
    const printed = JSON.parse(hilum('analyze', SAMPLE, '--json').stdout);
    expect({ ...(await (await post(sample)).json()), file: SAMPLE, report: null }).toEqual(printed);
    const report = await (await post(sample, { accept: 'application/dicom' })).arrayBuffer();
    expect(readReportBytes(new Uint8Array(report)).analysis.findings).toEqual(printed.findings);
  });

  test.each([
    ['no key', sample, { authorization: '' }, 401, /HILUM_SERVICE_KEYS/],
    ['a wrong key', sample, { authorization: `${authorization}0` }, 401, /HILUM_SERVICE_KEYS/],
    ['a form', sample, { 'content-type': 'multipart/form-data; boundary=x' }, 415, /--data-binary/],
    ['nothing', '', {}, 422, /empty-file/],
    ['half a file', sample.subarray(0, sample.length / 2), {}, 422, /truncated/],
  ])('with %s is refused', async (_, body, headers, status, text) => {
    const reply = await post(body, headers);
    expect([reply.status, await reply.text()]).toEqual([status, expect.stringMatching(text)]);
  });

  test('that is too large is refused before it is sent', async () => {
    const call = begin({ 'content-length': 2 ** 30 });
    call.flushHeaders();
    const [reply] = await once(call, 'response');
    call.destroy();
    expect(reply.statusCode).toBe(413);
  });

  test('that is abandoned frees its place, and a burst is answered whole while probes answer too', async () => {
    const abandoned = Array.from({ length: 10 }, () => begin({ 'content-length': sample.length }));
    await Promise.all(abandoned.map((call) => new Promise((resolve) => call.write('DICM', resolve))));
    await worker.get('healthz');
    for (const call of abandoned) call.destroy();

    let answered = 0;
    const burst = Array.from({ length: 40 }, () =>
      post(sample)
        .then((reply) => reply.json())
        .finally(() => answered++),
    );
    await Promise.race(burst);
    expect((await worker.get('healthz')).status).toBe(200);
    expect(answered).toBeLessThan(40);
    expect((await Promise.all(burst)).map(({ status }) => status)).toEqual(Array(40).fill('analysed'));
  });

  test('while it is told to stop still gets its answer', async () => {
    const call = begin({ 'content-length': sample.length, expect: '100-continue' });
    await once(call, 'continue');
    const exit = worker.halt('SIGTERM');
    await until('the drain', () => worker.log().includes('Draining'));
    const [reply] = await once(call.end(sample), 'response');
    expect([(await json(reply)).status, await exit]).toEqual(['analysed', 0]);
  });
});

test.each([
  [{}, /Set HILUM_ARCHIVE_URL/],
  [{ ...freshKeys(), HILUM_ARCHIVE_URL: 'https://pacs.invalid/dicom-web' }, /Set HILUM_KAFKA_BROKERS/],
  [{ ...freshKeys(), HILUM_RULES: 'Mass=urgent, Pnuemothorax=critical' }, /Rule 2 of HILUM_RULES/],
])('a worker that is set up wrongly exits with the fix (%#)', (env, message) => {
  const { status, stderr } = spawnSync(process.execPath, [HILUM, 'worker', '--port', '0'], {
    env,
    encoding: 'utf8',
    timeout: 60_000,
  });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
