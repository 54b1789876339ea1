import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { DicomWebClient, readDicom } from '@hilum/dicom';
import { sample, startService } from '../embedded/service.ts';
import { smallImage } from '../support/archive.ts';
import { describeWith, HILUM } from '../support/outside.ts';
import { until } from '../support/waiting.ts';
import { NEEDS, startServers } from '../support/servers.ts';

const key = randomBytes(16).toString('hex');

describeWith([...NEEDS.postgres, ...NEEDS.kafka, ...NEEDS.orthanc], 'hilum orchestrator', () => {
  const chest = sample('mass-1');
  const { studyUid, seriesUid, sopInstanceUid } = readDicom(chest).source;
  const instance = `/dicom-web/studies/${studyUid}/series/${seriesUid}/instances/${sopInstanceUid}`;
  let servers, env, service;
  const run = (...args) =>
    spawnSync(process.execPath, [HILUM, ...args], { encoding: 'utf8', env: { ...process.env, ...env } });

  beforeAll(async () => {
    servers = await startServers();
    env = {
      ...servers.env,
      HILUM_BRIDGE: 'none',
      HILUM_MIGRATE: 'false',
      HILUM_READER_KEYS: key,
      HILUM_SERVICE_KEYS: key,
    };
    const archive = new DicomWebClient({ baseUrl: servers.orthanc.dicomWebUrl });
    await archive.store({ bytes: chest, sopInstanceUid });
    await archive.store({
      bytes: smallImage('2.25.1', { StudyDate: '20240229', PatientName: 'Müller^Zoë' }),
      sopInstanceUid: '2.25.1.1.1',
    });
    await archive.close();
  }, 300_000);
  afterAll(async () => {
    await service?.stop();
    await servers.stop();
  });

  test('waits for its migrations, which can be run apart and repeated', async () => {
    expect(run('orchestrator', '--port', '0')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--migrate-only'),
    });
    expect(run('orchestrator', '--migrate-only')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('FirstTables'),
    });
    expect(run('orchestrator', '--migrate-only')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('"applied":[]'),
    });
    service = await startService(['orchestrator'], env);
    expect((await service.call('/api/worklist')).status).toBe(401);
  });

  test('back-fills a range of days once, and off the unread list', async () => {
    const range = ['backfill', '--from', '20240228', '--to', '2024-03-01'];
    expect(run(...range, '--dry-run').stdout).toBe('Studies from 2024-02-28 to 2024-03-01: 1.\n');
    expect(run(...range).stdout).toContain('Queued: 1. Already known: 0.');
    expect(run(...range).stdout).toContain('Queued: 0. Already known: 1.');
    expect(await service.finished(1, { key })).toMatchObject([
      { lane: 'backfill', state: 'skipped', patient: { name: 'Müller^Zoë' } },
    ]);
    expect((await service.call('/api/worklist', { key })).json.rows).toEqual([]);
    for (const from of ['01/02/2024', '2023-02-29', '2999-01-01'])
      expect(run('backfill', '--from', from).status).toBe(2);
  });

  test("passes a viewer's reads on to the archive, with links that lead back through it", async () => {
    const json = { key, headers: { accept: 'application/dicom+json' } };
    expect((await service.call('/dicom-web/studies?PatientID=P', json)).json).toHaveLength(1);
    const [metadata] = (await service.call('/dicom-web/studies/2.25.1/series/2.25.1.1/metadata', json)).json;
    const { BulkDataURI } = metadata['7FE00010'];
    expect(BulkDataURI).toMatch(/^\/dicom-web\/studies\/2\.25\.1\//);
    const headers = { accept: 'multipart/related; type="application/octet-stream"; transfer-syntax=*' };
    const pixels = await service.call(BulkDataURI, { key });
    expect(pixels.bytes.includes(Buffer.from(Array.from({ length: 256 }, (_, index) => index)))).toBe(true);
    const frame = await service.call(`${instance}/frames/1`, { key, headers });
    expect(frame.bytes.includes(chest.subarray(-5000, -100))).toBe(true);
  });

  test('answers a burst of reads, after as many that were abandoned', async () => {
    const accept = 'multipart/related; type="application/dicom"; transfer-syntax=*';
    const headers = { accept, authorization: `Bearer ${key}` };
    const burst = (read) => Promise.all(Array.from({ length: 40 }, read));
    await burst((_, index) =>
      fetch(service.url + instance, { headers, signal: AbortSignal.timeout(20 + 10 * index) }).catch(() => undefined),
    );
    const replies = await burst(() => service.call(instance, { headers }));
    expect(replies.map(({ bytes }) => bytes.includes(chest))).toEqual(Array(40).fill(true));
  });

  test('notices two patients under one study UID in Orthanc', async () => {
    const archive = new DicomWebClient({ baseUrl: servers.orthanc.dicomWebUrl });
    for (const [index, PatientID] of ['A', 'B'].entries()) {
      const uids = { SeriesInstanceUID: `2.25.2.${index}`, SOPInstanceUID: `2.25.2.${index}.1` };
      await archive.store({ bytes: smallImage('2.25.2', { PatientID, ...uids }), sopInstanceUid: uids.SOPInstanceUID });
    }
    await archive.close();
    await service.call('/api/arrivals', { key, json: { studyUid: '2.25.2' } });
    const reason = await until(
      'an outcome',
      async () => (await service.call('/api/studies/2.25.2', { key })).json.reason,
    );
    expect(reason.code).toBe('other-patient');
  });

  test('passes on nothing else', async () => {
    const statusOf = async (path, options) => (await service.call(path, { key, ...options })).status;
    expect(await statusOf(instance, { key: undefined })).toBe(401);
    for (const method of ['POST', 'DELETE', 'PUT']) expect(await statusOf('/dicom-web/studies', { method })).toBe(405);
    for (const path of [
      '../system',
      'studies/%2e%2e/series',
      'studies/..%2f..%2fsystem%3f/series',
      'servers',
      `studies/${studyUid}`,
    ]) {
      expect([path, await statusOf(`/dicom-web/${path}`)]).toEqual([path, 404]);
    }
    expect(await statusOf('/api/uploads', { body: chest })).toBe(404);
    await servers.orthanc.halt();
    expect(await statusOf(instance)).toBe(502);
  });
});
