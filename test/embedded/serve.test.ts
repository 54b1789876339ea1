import { spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { byReadingOrder, monitoringSchema, sessionSchema, studySchema, worklistPageSchema } from '@hilum/core';
import { DicomWebClient, instanceRefOf, jsonText, readReportBytes } from '@hilum/dicom';
import { Validator } from '@seriousme/openapi-schema-validator';
import { smallImage } from '../support/archive.ts';
import { hilum, jsonLines, scratchFolder } from '../support/outside.ts';
import { until } from '../support/waiting.ts';
import { sample, SAMPLES, startService } from './service.ts';

const folder = scratchFolder();
const DICOM = { 'content-type': 'application/dicom' };

async function reportsOf({ url }, studyUid) {
  const archive = new DicomWebClient({ baseUrl: `${url}/dicom-web` });
  const reports = (await archive.studyInstances(studyUid)).filter((each) => jsonText(each, '00080060') === 'SR');
  const files = await Promise.all(reports.map((report) => archive.retrieve(instanceRefOf(report))));
  await archive.close();
  return files.map(readReportBytes);
}

describe('hilum serve, with the samples', () => {
  const data = join(folder, 'data');
  const inbox = join(folder, 'inbox');
  let service, rows;
  beforeAll(async () => {
    mkdirSync(inbox);
    service = await startService(['serve', '--data', data, SAMPLES, inbox]);
    rows = await service.finished(12);
  });
  afterAll(() => service.stop('SIGKILL'));

  test('gives each study the result of hilum analyze, in one report and in reading order', async () => {
    const page = worklistPageSchema.parse((await service.call('/api/worklist')).json);
    expect(page.rows).toEqual(rows.toSorted(byReadingOrder));
    const found = [];
    for (const { studyUid } of rows) {
      const { images, priority } = studySchema.parse((await service.call(`/api/studies/${studyUid}`)).json);
      expect(await reportsOf(service, studyUid)).toMatchObject([
        { analysis: images[0].analysis, sopInstanceUid: images[0].reportUid },
      ]);
      found.push(`${priority} ${images[0].analysis.findings[0].probability.toFixed(3)}`);
    }
    const direct = jsonLines(hilum('analyze', SAMPLES, '--json', '--threads', '1').stdout);
    expect(found.sort()).toEqual(
      direct.map(({ priority, findings }) => `${priority} ${findings[0].probability.toFixed(3)}`).sort(),
    );
    expect((await service.call('/metrics')).text).toContain('hilum_jobs_sent_total{lane="live",sending="first"} 12');
  });

  test('describes its API in valid OpenAPI', async () => {
    const { json } = await service.call('/api/openapi.json');
    expect(await new Validator().validate(json)).toEqual({ valid: true });
    expect(Object.keys(json.paths['/api/studies/{studyUid}/read'])).toEqual(['put', 'delete']);
    expect(sessionSchema.parse((await service.call('/api/session')).json)).toMatchObject({
      uploads: true,
      signedIn: false,
    });
  });

  test('exports verdicts as a table that hilum calibrate accepts', async () => {
    const byScore = [];
    for (const { studyUid } of rows) {
      const [{ sopInstanceUid, analysis }] = (await service.call(`/api/studies/${studyUid}`)).json.images;
      byScore.push({ studyUid, sopInstanceUid, ...analysis.findings.find(({ name }) => name === 'Effusion') });
    }
    for (const [place, { studyUid, sopInstanceUid }] of byScore
      .sort((a, b) => a.probability - b.probability)
      .entries()) {
      const json = { sopInstanceUid, finding: 'Effusion', verdict: place === 5 || place > 6 ? 'present' : 'absent' };
      expect((await service.call(`/api/studies/${studyUid}/verdicts`, { json })).json).toMatchObject([json]);
    }
    const table = join(folder, 'labels.csv');
    writeFileSync(table, (await service.call('/api/labels.csv')).text);
    const options = [
      '--images',
      join(folder, 'data/archive'),
      '--findings',
      'Effusion',
      '--min-positives',
      '3',
      '--threads',
      '1',
    ];
    const { status, stderr } = hilum('calibrate', table, ...options, '--out', join(folder, 'pack'));
    expect({ status, stderr }).toMatchObject({ status: 0, stderr: expect.not.stringContaining('hilum:') });
    const { findings } = monitoringSchema.parse((await service.call('/api/monitoring')).json);
    const { readers } = findings.find(({ name }) => name === 'Effusion');
    expect(Object.values(readers).reduce((a, b) => a + b)).toBe(12);
  });

  test('lists a dropped file that it cannot triage, and says why one is not taken in', async () => {
    const PatientName = '<b>Bold</b>^Zoë';
    const upload = await service.call('/api/uploads', { headers: DICOM, body: smallImage('2.25.1', { PatientName }) });
    expect(upload).toMatchObject({ status: 201, json: { studyUid: '2.25.1' } });
    writeFileSync(
      join(inbox, 'odd uid'),
      smallImage('1.0299').toString('latin1').replaceAll('1.0299', '1.02 a'),
      'latin1',
    );
    writeFileSync(join(inbox, 'notes.txt'), 'Not an image at all');
    await service.finished(14);
    const found = await service.call('/api/worklist/search', { json: { text: 'zoe' } });
    expect(found.json.rows).toMatchObject([
      { state: 'skipped', reason: { code: 'too-small' }, patient: { name: PatientName } },
    ]);
    for (const body of ['', 'Not an image at all', sample('mass-1').subarray(0, 300)]) {
      expect(await service.call('/api/uploads', { headers: DICOM, body })).toMatchObject({
        status: 422,
        json: { detail: expect.any(String) },
      });
    }
    await until('the refusal', () => service.output.stdout.includes('notes.txt'));
  });

  test('triages a file whose copy had paused, once it is whole', async () => {
    const PixelData = Uint8Array.from({ length: 256 * 256 }, (_, index) => 1 + (index % 255));
    const body = smallImage('2.25.3', { Rows: 256, Columns: 256, PixelData });
    const reason = async () => (await service.call('/api/studies/2.25.3')).json.reason?.code;
    await service.call('/api/uploads', { body: body.subarray(0, -PixelData.length - 12) });
    const early = await until('the first outcome', reason);
    await service.call('/api/uploads', { body });
    await until('another outcome', async () => ![early, undefined].includes(await reason()));
    expect([early, (await service.call('/api/studies/2.25.3')).json.state]).toEqual(['no-pixels', 'skipped']);
  });

  test.each([
    ['/api/worklist?limit=5000', {}, 400, /limit/],
    ['/api/worklist?text=Smith', {}, 400, /text/],
    ['/api/worklist?after=1', {}, 400, /after/],
    ['/api/worklist/search', { body: '{"text": Smith' }, 400, /must be JSON/],
    ['/api/worklist/search', { json: { text: 'a'.repeat(100_000) } }, 413, /too large/],
    ['/api/arrivals', { json: { studyUid: '../studies' } }, 400, /UID/],
    ['/api/studies/%00', {}, 400, /UID/],
    ['/api/studies/%E0%A4%A', {}, 400, /malformed/],
    ['/api/studies/1.2.3/read', { method: 'PUT' }, 404, /no record/],
    ['/api/nothing', {}, 404, /openapi/],
    ['/api/uploads', { body: 'x', headers: { 'content-length': 2 ** 31 } }, 413, /more than/],
  ])('explains what is wrong with %s (%#)', async (path, options, status, detail) => {
    expect((await service.call(path, options)).json).toMatchObject({ status, detail: expect.stringMatching(detail) });
  });

  test.each([
    { host: 'rebound.example' },
    { 'x-forwarded-for': '192.0.2.1' },
    { origin: 'https://other.example' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'image' },
    { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' },
  ])('turns away a request with %j', async (headers) => {
    for (const path of ['/api/worklist', '/API/worklist', '/dicom-web/studies']) {
      expect((await service.call(path, { headers })).status).toBe(403);
    }
    expect((await service.call('/api/uploads', { headers, body: smallImage('2.25.2') })).status).toBe(403);
  });

  test('lets another site link to a page, and caches only what never changes', async () => {
    const page = await service.call('/read?study=1', {
      headers: { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' },
    });
    expect(page).toMatchObject({ status: 200, headers: { 'cache-control': 'no-store' } });
    const [bundle] = /\/app\.bundle\.\w+\.js/.exec(page.text);
    const { headers } = await service.call(bundle, { method: 'HEAD', headers: { 'accept-encoding': 'gzip' } });
    expect(headers).toMatchObject({
      'content-encoding': 'gzip',
      'cache-control': expect.stringContaining('immutable'),
    });
    expect((await service.call('/api/worklist')).headers['cache-control']).toBe('no-store');
  });

  test('keeps its data to itself, and patients out of its logs and metrics', async () => {
    const second = hilum('serve', '--port', '0', '--data', data);
    expect(second).toMatchObject({ status: 2, stderr: expect.stringContaining('in use') });
    expect(statSync(data).mode & 0o077).toBe(0);
    expect((await service.call('/readyz')).json.status).toBe('ok');
    expect(service.output.stderr + (await service.call('/metrics')).text).not.toMatch(/SYNTHETIC|DEMO0|Zoë|Smith/);
  });

  test('streams changes, and ends the stream to drain', async () => {
    const response = await fetch(`${service.url}/api/worklist/updates`);
    let text = '';
    const ended = (async () => {
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) text += chunk;
    })();
    await service.call(`/api/studies/${rows[0].studyUid}/read`, { method: 'PUT' });
    await until('the update', () => text.includes('"read":{"by"'));
    expect(text).toMatch(/^retry: \d+\n\ndata: {"type":"reset"}/);
    expect(await service.stop()).toBe(0);
    await ended;
  });
});

test('studies that were in hand at a kill -9 each end with one report', async () => {
  const start = () => startService(['serve', '--data', join(folder, 'killed')]);
  let service = await start();
  try {
    const names = ['mass-1', 'edema-1', 'effusion-1', 'effusion-2', 'no-finding-1', 'no-finding-2'];
    for (const group of [names.slice(0, 3), names.slice(3)]) {
      await Promise.all(group.map((name) => service.call('/api/uploads', { headers: DICOM, body: sample(name) })));
      await service.stop('SIGKILL');
      service = await start();
    }
    for (const { studyUid, state } of await service.finished(6)) {
      expect([state, (await reportsOf(service, studyUid)).length]).toEqual(['triaged', 1]);
    }
  } finally {
    await service.stop();
  }
});

test('lists a watched chest that cannot be read until it is mended, and a copy of the data folder restores all', async () => {
  const [inbox, data, copy] = ['inbox', 'data', 'copy'].map((name) => join(folder, `broken ${name}`));
  mkdirSync(inbox);
  const files = { IM1: sample('mass-1').subarray(0, -5000), 'chest.jpg': 'No DICOM', 'notes.txt': 'Notes' };
  for (const [name, bytes] of Object.entries(files)) {
    writeFileSync(join(inbox, name), bytes);
    utimesSync(join(inbox, name), 1e9, 1e9);
  }
  let service = await startService(['serve', '--data', data, inbox]);
  try {
    const rows = await service.finished(2);
    const listed = rows.map(({ description, state, reason }) => `${description} ${state} ${reason.code}`);
    expect(listed.sort()).toEqual(['IM1 failed truncated', 'chest.jpg failed unknown-format']);
    expect((await service.call(`/api/studies/${rows[0].studyUid}/retry`, { method: 'POST' })).status).toBe(409);

    writeFileSync(join(inbox, 'IM1'), sample('mass-1'));
    const { studyUid } = (await service.finished(3)).find(({ state }) => state === 'triaged');
    await service.call(`/api/studies/${studyUid}/read`, { method: 'PUT' });
    const before = await service.finished(3);
    expect(before.filter(({ read }) => !read)).toMatchObject([{ description: 'chest.jpg' }]);

    await service.stop();
    cpSync(data, copy, { recursive: true });
    service = await startService(['serve', '--data', copy, inbox]);
    await until('the second look', () => service.output.stdout.includes('notes.txt'));
    expect([await service.finished(3), (await reportsOf(service, studyUid)).length]).toEqual([before, 1]);
  } finally {
    await service.stop();
  }
});

test('shadow mode stores no report, and retention takes the images with the study', async () => {
  const inbox = join(folder, 'shadow inbox');
  mkdirSync(inbox);
  copyFileSync(join(SAMPLES, 'mass-1.dcm'), join(inbox, 'a.dcm'));
  const args = ['serve', '--data', join(inbox, 'data'), inbox];
  let service = await startService(args, { HILUM_SHADOW: 'true' });
  try {
    const [{ studyUid, state }] = await service.finished(1);
    expect([state, await reportsOf(service, studyUid)]).toEqual(['triaged', []]);
    await service.stop();
    service = await startService(args, { HILUM_RETENTION: '100ms', HILUM_ASSUME_READ_AFTER: '100ms' });
    await service.finished(0);
    expect((await service.call('/dicom-web/studies')).json ?? []).toEqual([]);
    await service.stop();
    expect(spawnSync('grep', ['-rliF', 'SYNTHETIC^Demo', 'data'], { cwd: inbox, encoding: 'utf8' })).toMatchObject({
      status: 1,
      stdout: '',
    });
  } finally {
    await service.stop();
  }
});

test('refuses any address but loopback without authentication', () => {
  const { status, stderr } = hilum('serve', '--port', '0', '--host', '0.0.0.0', '--data', join(folder, 'open'));
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining('only with authentication') });
});
