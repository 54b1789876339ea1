import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { studyTriagedSchema } from '@hilum/core';
import { describeWith, HILUM, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';
import { dciodvfyErrors, dsrdump, REPORT_JUDGES } from '../support/report-judges.ts';
import { startRis } from '../support/ris.js';
import { until } from '../support/waiting.ts';
import { NEEDS, startServers } from '../support/servers.ts';
import { accessionOf, chestMaker } from './support/chests.js';
import { reportsIn, store } from './support/dicomweb.js';
import { consume } from './support/kcat.js';
import { freshKeys, Parts, startService, worklist } from './support/site.js';

const run = promisify(execFile);

describeWith([...Object.values(NEEDS).flat(), 'kcat', ...REPORT_JUDGES], 'the hospital loop', () => {
  const folder = scratchFolder();
  const parts = new Parts();
  let servers, ris, env, orchestrator, worker, chest;

  const hilum = (args, changes = {}) =>
    run(process.execPath, [HILUM, ...args], { env: { ...env, ...changes } }).catch((failed) => failed);
  const doctor = async (changes) => {
    const { stdout, code = 0 } = await hilum(['doctor', '--json'], changes);
    return {
      code,
      ...Object.fromEntries(jsonLines(stdout).map(({ name, status, detail }) => [name, `${status}: ${detail}`])),
    };
  };
  const rowOf = (studyUid) =>
    until('a finished row', async () =>
      (await worklist(orchestrator)).find((row) => row.studyUid === studyUid && row.state !== 'pending'),
    );
  const orusFor = (accession) => ris.messages.filter((oru) => oru.getSegment('OBR').getField(18) === accession);

  beforeAll(async () => {
    [servers, ris] = await parts.addAll([startServers(), startRis()]);
    chest = await chestMaker(320);
    await store(servers.orthanc.dicomWebUrl, chest(1));
    await sleep(1100);
    env = { ...servers.env, ...freshKeys(), HILUM_HL7_URL: ris.url, HILUM_THREADS: '1', HILUM_KAFKA_PARTITIONS: '2' };
    [orchestrator, worker] = await parts.addAll(['orchestrator', 'worker'].map((name) => startService([name], env)));
  }, 300_000);
  afterAll(() => parts.stop());

  test('a chest sent with storescu gets a valid report in Orthanc, a worklist row and an acknowledged ORU', async () => {
    await run('storescu', [
      '-xy',
      '127.0.0.1',
      String(servers.orthanc.dicomPort),
      join(ROOT, 'samples/studies/pneumothorax-1.dcm'),
    ]);
    const [oru] = await until('the ORU', () => orusFor('DEMO012').length > 0 && orusFor('DEMO012'));
    expect(oru.getSegment('PID').getField(5)).toBe('SYNTHETIC^Demo 01');
    expect(oru.getSegment('TQ1').getComponent(9, 1)).toBe('S');

    const studyUid = oru.getSegment('OBX').getField(5);
    expect(await rowOf(studyUid)).toMatchObject({ state: 'triaged', priority: 'critical', accessionNumber: 'DEMO012' });
    await until('the acknowledgement to be recorded', async () => {
      const { history } = await orchestrator.json(`api/studies/${studyUid}`);
      return history.some(({ action, detail }) => action === 'delivered' && detail === 'hl7');
    });

    const reports = await reportsIn(servers.orthanc.dicomWebUrl, studyUid);
    expect(reports).toHaveLength(1);
    writeFileSync(join(folder, 'sr.dcm'), reports[0].bytes);
    expect(dciodvfyErrors(join(folder, 'sr.dcm'))).toEqual([]);
    expect(JSON.stringify(dsrdump(join(folder, 'sr.dcm')))).toContain('Pneumothorax');

    const [event] = await until('the event', () =>
      consume(servers.kafka, 'study-triaged').then((all) => all.length > 0 && all),
    );
    expect(studyTriagedSchema.parse(JSON.parse(event))).toMatchObject({
      studyUid,
      reports: [{ sopInstanceUid: reports[0].uid }],
    });
  });

  test('a late image is triaged, and our own reports start nothing', async () => {
    await store(servers.orthanc.dicomWebUrl, chest(2, 1, 'lateral'));
    expect(await rowOf(chest(2).studyUid)).toMatchObject({ state: 'skipped', reason: { code: 'lateral-view' } });
    await store(servers.orthanc.dicomWebUrl, chest(2));
    await until('a result', () => orusFor(accessionOf(2)).some((oru) => oru.toString().includes('SR-UID')));

    // The feed is read in order, so once this is listed the reports before it have been seen.
    await store(servers.orthanc.dicomWebUrl, chest(3, 0, 'lateral'));
    await rowOf(chest(3).studyUid);
    expect(await (await worker.get('metrics')).text()).toMatch(/^hilum_worker_image_seconds_count\{route="live"\} 2$/m);
    expect(orusFor('DEMO012')).toHaveLength(1);
  });

  test('an older study waits for the back-fill, which tells the RIS nothing', async () => {
    const { studyUid } = chest(1);
    expect((await worklist(orchestrator)).map((row) => row.studyUid)).not.toContain(studyUid);
    expect((await hilum(['backfill', '--from', '2026-03-01', '--to', '2026-03-02'])).code).toBeUndefined();
    expect(await rowOf(studyUid)).toMatchObject({ state: 'triaged', lane: 'backfill' });
    expect(await reportsIn(servers.orthanc.dicomWebUrl, studyUid)).toHaveLength(1);
    expect(orusFor(accessionOf(1))).toEqual([]);
  });

  test('the doctor passes a sound set-up', async () => {
    const ok = expect.stringMatching(/^ok/);
    expect(await doctor()).toMatchObject({
      code: 0,
      pack: ok,
      archive: ok,
      bridge: ok,
      kafka: ok,
      database: ok,
      hl7: ok,
    });
  });

  test('the doctor names the fix for each fault, and no secret', async () => {
    const closed = await startRis();
    closed.stop();
    const found = await doctor({
      HILUM_RULES: 'Pnuemothorax=critical',
      HILUM_ARCHIVE_URL: `${servers.orthanc.url}/dicomweb`,
      HILUM_KAFKA_TLS: 'true',
      HILUM_DATABASE_URL: env.HILUM_DATABASE_URL.replace(/:\w+@/, ':hunter2@'),
      HILUM_HL7_URL: closed.url,
    });
    expect(found).toMatchObject({
      code: 1,
      pack: expect.stringMatching(/^failed: Rule 1 of HILUM_RULES .*Pneumothorax/),
      archive: expect.stringMatching(/^failed: .*base URL/),
      kafka: expect.stringMatching(/^failed: .*HILUM_KAFKA_TLS/),
      database: expect.stringMatching(/^failed: .*HILUM_DATABASE_URL/),
      hl7: expect.stringMatching(/^failed: .*HILUM_HL7_URL/),
    });
    expect(JSON.stringify(found)).not.toContain('hunter2');
  });

  test('both services log JSON, and exit cleanly on SIGTERM', async () => {
    for (const service of [orchestrator, worker]) {
      expect(await service.halt('SIGTERM')).toBe(0);
      expect(jsonLines(service.log()).at(-1)).toMatchObject({ level: 'info', service: service.name, msg: 'Stopped' });
    }
  });
});
