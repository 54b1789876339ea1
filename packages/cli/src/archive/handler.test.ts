import { DicomWebClient, jsonText, LIMITS, MultipartWriter, readReport, writeReport } from '@hilum/dicom';
import dcmjs from 'dcmjs';
import { api } from 'dicomweb-client';
import fc from 'fast-check';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import XMLHttpRequest from 'xhr2';
import { serveArchive, smallImage } from '../../../../test/support/archive.ts';
import { exampleAnalysis, exampleSource } from '../../../../test/support/example-analysis.ts';
import { describeWith, PYTHON, ROOT, scratchFolder } from '../../../../test/support/outside.ts';
import { until } from '../../../../test/support/waiting.ts';
import { Archive } from './archive.ts';

const scratch = scratchFolder();
let served;
beforeEach(async () => (served = await serveArchive(scratch)));
afterEach(async () => {
  await served.stop();
  expect(served.faults).toEqual([]);
});

const get = (path, accept = '*/*') => fetch(`${served.url}/${path}`, { headers: { accept } });
const INSTANCE = 'studies/1.1/series/1.1.1/instances/1.1.1.1';

function post(path, files, cut = Infinity) {
  const writer = new MultipartWriter();
  const body = Buffer.concat([...files.flatMap((file) => writer.part('application/dicom', file)), writer.end()]);
  const headers = { 'content-type': writer.contentType('application/dicom') };
  return fetch(`${served.url}/${path}`, { method: 'POST', headers, body: body.subarray(0, cut) });
}

describe('searching', () => {
  beforeEach(() =>
    post('studies', [
      smallImage('1.1', {
        PatientName: 'Müller^Jürgen^^^',
        PatientID: 'A[1]',
        StudyDate: '20240101',
        StudyTime: '1015',
      }),
      smallImage('1.2', {
        PatientName: 'Yamada^Tarou=山田^太郎',
        PatientID: "B'%",
        StudyDate: '2024.02.29',
        StudyTime: '101530',
      }),
      smallImage('1.2', { PatientID: "B'%", SeriesInstanceUID: '1.2.2', SOPInstanceUID: '1.2.2.1', Modality: 'DX' }),
      smallImage('1.3', { AccessionNumber: 'X1', Modality: 'CT' }),
    ]),
  );

  test('matches as PS3.4 says', async () => {
    const expected = {
      '': '3 2 1',
      'limit=1&offset=1': '2',
      'offset=3': '',
      'PatientName=muller^jurgen': '1',
      'PatientName=M%C3%BC*': '1',
      'PatientName=Muller': '',
      'PatientName=jurgen+muller&fuzzymatching=true': '1',
      'PatientName=Yamada^Tarou': '2',
      'PatientName=*山田*': '2',
      'PatientName=*': '3 2 1',
      '00100020=A[1]': '1',
      'PatientID=A[?]': '1',
      "PatientID=B'%25": '2',
      'PatientID=%25': '',
      'StudyDate=20240229': '2',
      'StudyDate=20240102-': '2',
      'StudyDate=-20240229': '2 1',
      'StudyTime=101500-1015': '2 1',
      'StudyTime=101501-': '2',
      'StudyInstanceUID=1.1,1.3': '3 1',
      '0020000d=1.1%5C1.2': '2 1',
      'ModalitiesInStudy=DX,CT': '3 2',
      'ModalitiesInStudy=CR&AccessionNumber=X1': '',
      'SOPInstanceUID=1.2.2.1': '2',
    };
    const found = {};
    for (const query of Object.keys(expected)) {
      const studies = await (await get(`studies?${query}`)).json();
      found[query] = studies.map((study) => jsonText(study, '0020000D').slice(2)).join(' ');
    }
    expect(found).toEqual(expected);
  });

  test('counts what a study holds, and reads the file for what the index lacks', async () => {
    expect(await (await get('studies?StudyInstanceUID=1.2')).json()).toMatchObject([
      {
        '00080061': { Value: ['CR', 'DX'] },
        '00100010': { Value: [{ Alphabetic: 'Yamada^Tarou', Ideographic: '山田^太郎' }] },
        '00201206': { Value: [2] },
        '00201208': { Value: [2] },
      },
    ]);
    expect(await (await get('studies/1.2/series?Modality=DX')).json()).toMatchObject([{ '00201209': { Value: [1] } }]);
    expect(await (await get('studies/1.1/instances?includefield=HighBit,00280004')).json()).toMatchObject([
      { '00280010': { vr: 'US', Value: [16] }, '00280102': { Value: [7] }, '00280004': { Value: ['MONOCHROME2'] } },
    ]);
  });

  test('a wrong call gets its own status', async () => {
    const calls = [
      [400, 'studies?limit=-1'],
      [400, 'studies?StudyDate=yesterday'],
      [400, 'studies?PatientWeight=70'],
      [400, `${INSTANCE}/frames/0`],
      [404, `${INSTANCE}/frames/2`],
      [404, `${INSTANCE}/bulkdata/00091001`],
      [404, 'studies/1.9/metadata'],
      [404, 'studies/..%2F..%2Findex.db'],
      [404, 'studies/1.2/series/1.1.1'],
      [406, 'studies', 'multipart/related; type="application/dicom+xml"'],
      [406, INSTANCE, 'multipart/related; type="application/dicom"; transfer-syntax=1.2.840.10008.1.2.4.90'],
      [406, `${INSTANCE}/frames/1`, 'multipart/related; type="image/jp2"'],
    ];
    for (const [status, path, accept] of calls)
      expect([path, (await get(path, accept)).status]).toEqual([path, status]);
  });

  test('no path or query is a fault of the archive', () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.constantFrom('\0', '1.1', '*[', '-'));
    const key = fc.constantFrom('PatientName', 'StudyDate', 'Rows', 'Modality', 'includefield', 'limit', '__proto__');
    const start = fc.constantFrom('studies', 'series', 'instances', `${INSTANCE}/bulkdata`, `${INSTANCE}/frames`);
    return fc.assert(
      fc.asyncProperty(
        start,
        fc.option(text),
        fc.array(fc.tuple(key, text), { maxLength: 2 }),
        async (path, more, query) => {
          const reply = await get(`${path}/${encodeURIComponent(more ?? '')}?${new URLSearchParams(query)}`);
          await reply.arrayBuffer();
          expect(reply.status).toBeLessThan(500);
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('storing', () => {
  test('a bad part is listed with its reason, and the rest is kept', async () => {
    const reply = await post('studies/1.1', [Buffer.from('junk'), smallImage('1.2'), smallImage('1.1')]);
    expect([reply.status, await reply.json()]).toMatchObject([
      202,
      {
        '00081198': { Value: [{ '00081197': { Value: [0xc000] } }, { '00081155': { Value: ['1.2.1.1'] } }] },
        '00081199': { Value: [{ '00081190': { Value: [`${served.url}/${INSTANCE}`] } }] },
      },
    ]);
    expect((await post('studies', [smallImage('1.1', { PatientSex: 'F' })])).status).toBe(409);
  });

  test('a file that is past the limit, or never ends, is dropped and the archive goes on', async () => {
    const headers = { 'content-type': 'multipart/related; type="application/dicom"; boundary=b' };
    const opening = '--b\r\nContent-Type: application/dicom\r\n\r\n';
    const abandoned = request(`${served.url}/studies`, { method: 'POST', headers }).on('error', () => {});
    abandoned.write(opening, () => abandoned.destroy());
    const large = request(`${served.url}/studies`, { method: 'POST', headers });
    large.write(opening);
    const megabyte = Buffer.alloc(2 ** 20);
    for (let sent = 0; sent <= LIMITS.bytes; sent += megabyte.length) large.write(megabyte);
    const [reply] = await once(large.end(), 'response');
    expect(reply.resume().statusCode).toBe(413);
    expect((await post('studies', [smallImage('1.1')])).status).toBe(200);
  });

  test('only a few large uploads are read at once, and a report does not wait for them', async () => {
    const store = jest.spyOn(served.archive, 'store');
    const held = [];
    store.mockImplementation((bytes) =>
      bytes.length > 1e6
        ? new Promise((resolve) => held.push(resolve))
        : Archive.prototype.store.call(served.archive, bytes),
    );
    const large = Array.from({ length: 6 }, () => post('studies', [Buffer.alloc(5 * 2 ** 20)]));
    await until('the first', () => held.length >= 4);
    expect((await post('studies', [smallImage('1.1')])).status).toBe(200);
    const atOnce = held.length;
    store.mockRestore();
    for (const resolve of held) resolve(served.archive.store(smallImage('1.1')));
    await Promise.all(large);
    expect(atOnce).toBe(4);
  });

  test('a cut upload stores nothing, nor does a form', async () => {
    expect((await post('studies', [smallImage('1.1')], -50)).status).toBe(400);
    const form = new FormData();
    form.append('file', new Blob([smallImage('1.1')]));
    expect((await fetch(`${served.url}/studies`, { method: 'POST', body: form })).status).toBe(415);
    expect(await (await get('studies')).json()).toEqual([]);
  });

  test('a report written twice is stored once, and a viewer reads it from the metadata', async () => {
    const client = new DicomWebClient({ baseUrl: served.url });
    for (const year of [2024, 2025]) {
      await client.store(writeReport(exampleAnalysis(), exampleSource(), { createdAt: new Date(year, 0) }));
    }
    const reports = (await client.studyMetadata('2.25.1')).map((json) =>
      dcmjs.data.DicomMetaDictionary.naturalizeDataset(json),
    );
    await client.close();
    expect(reports.map((report) => readReport(report).analysis)).toEqual([exampleAnalysis()]);
  });
});

test("npm's dicomweb-client stores, searches and retrieves", async () => {
  globalThis.XMLHttpRequest = XMLHttpRequest;
  const client = new api.DICOMwebClient({ url: served.url, verbose: false });
  const files = [smallImage('1.1'), smallImage('1.1', { SOPInstanceUID: '1.5' })];
  await client.storeInstances({ datasets: files.map((file) => new Uint8Array(file).buffer) });
  const uids = { studyInstanceUID: '1.1', seriesInstanceUID: '1.1.1', sopInstanceUID: '1.1.1.1' };
  const asBuffers = (parts) => parts.map((part) => Buffer.from(part));

  expect(await client.searchForStudies({ queryParams: { PatientID: 'P' } })).toHaveLength(1);
  expect(await client.searchForSeries(uids)).toHaveLength(1);
  expect(await client.searchForInstances(uids)).toHaveLength(2);
  expect(asBuffers(await client.retrieveStudy(uids))).toEqual(files);
  expect(Buffer.from(await client.retrieveInstance(uids))).toEqual(files[0]);
  const pixels = [files[0].subarray(-256)];
  expect(asBuffers(await client.retrieveInstanceFrames({ ...uids, frameNumbers: [1] }))).toEqual(pixels);
  const [metadata] = await client.retrieveSeriesMetadata(uids);
  expect(asBuffers(await client.retrieveBulkData(metadata['7FE00010']))).toEqual(pixels);
});

describeWith(['python', 'dcmconv', 'dcmcjpeg', 'dcmcrle'], "Python's dicomweb-client", () => {
  test('finds in the archive what pydicom finds in the files', async () => {
    const samples = Uint16Array.from({ length: 3 * 64 * 64 }, (_, index) => (index * 2654435761) % 4096);
    const attributes = {
      PatientName: 'Müller^Zoë=山田^太郎',
      PixelSpacing: '0.14\\0.15',
      ImageComments: 'one\\value',
      Rows: 64,
      Columns: 64,
      NumberOfFrames: '3',
      BitsAllocated: 16,
      BitsStored: 12,
      HighBit: 11,
      PixelData: new Uint8Array(samples.buffer),
    };
    const conversions = ['dcmconv +te', 'dcmconv +ti', 'dcmconv +td', 'dcmconv +tb', 'dcmcjpeg +e1 +fs 1', 'dcmcrle'];
    const paths = conversions.map((conversion, index) => {
      const [plain, implicit, path] = ['plain', 'implicit', index].map((name) => join(scratch, `${name}.dcm`));
      writeFileSync(plain, smallImage(`1.${index}`, attributes));
      // By way of implicit VR, after which DCMTK takes the pixels for words.
      execFileSync('dcmconv', ['+ti', plain, implicit]);
      const [program, ...flags] = conversion.split(' ');
      execFileSync(program, [...flags, implicit, path]);
      return path;
    });
    const chests = join(ROOT, 'samples/studies');
    paths.push(join(chests, readdirSync(chests)[0]));
    const judge = join(ROOT, 'test/support/archive-judge.py');
    const { stdout } = await promisify(execFile)(PYTHON, [judge, served.url, ...paths]);
    expect(JSON.parse(stdout)).toEqual({ studies: 7, differences: [] });
  });
});
