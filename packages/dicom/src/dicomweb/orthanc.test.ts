import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { exampleAnalysis, exampleSource } from '../../../../test/support/example-analysis.ts';
import { startOrthanc } from '../../../../test/support/orthanc.ts';
import { describeWith, ROOT } from '../../../../test/support/outside.ts';
import { dcmjs } from '../report/dcmjs.ts';
import { readReport, writeReport } from '../report/index.ts';
import { DicomWebClient, instanceRefOf, jsonText } from './index.ts';

async function all(iterable) {
  const found = [];
  for await (const item of iterable) found.push(item);
  return found;
}

describeWith(['Orthanc', 'storescu'], 'against Orthanc', () => {
  const auth = { type: 'basic', username: 'hilum', password: 'test: pässword' };
  const reportIn = (studyUid, sopInstanceUid = `${studyUid}.1`, analysis = exampleAnalysis()) => {
    const source = { ...exampleSource({ PatientName: 'van Müller^Zoë' }), studyUid, sopInstanceUid };
    return { ...writeReport(analysis, source, { createdAt: new Date() }), studyUid };
  };
  let orthanc, client;

  beforeAll(async () => {
    orthanc = await startOrthanc({ AuthenticationEnabled: true, RegisteredUsers: { hilum: auth.password } });
    client = new DicomWebClient({ baseUrl: orthanc.dicomWebUrl, auth, retries: 0 });
  });
  afterAll(() => Promise.all([client.close(), orthanc.stop()]));

  test('a report goes in twice, is held once and comes back unchanged', async () => {
    const report = reportIn('2.25.10');
    expect(await client.hasInstance(report.sopInstanceUid)).toBe(false);
    await client.store(report);
    await client.store(report);
    expect(await client.hasInstance(report.sopInstanceUid)).toBe(true);
    const listed = (await client.studyInstances('2.25.10')).map(instanceRefOf);
    expect(listed).toHaveLength(1);
    expect(Buffer.compare(await client.retrieve(listed[0]), report.bytes)).toBe(0);
  });

  test("Orthanc's metadata alone gives a viewer the whole analysis", async () => {
    const analysis = exampleAnalysis({ 'Ödem \\ "50%"': 0.9 });
    await client.store(reportIn('2.25.11', '2.25.11.1', analysis));
    const [metadata] = await client.studyMetadata('2.25.11');
    expect(readReport(dcmjs().DicomMetaDictionary.naturalizeDataset(metadata)).analysis).toEqual(analysis);
    const found = await all(client.searchStudies({ PatientName: 'van*', StudyInstanceUID: '2.25.11' }));
    expect(found).toHaveLength(1);
  });

  test('a compressed chest sent by DIMSE comes back as it was sent', async () => {
    const folder = join(ROOT, 'samples/studies');
    const path = join(folder, readdirSync(folder)[0]);
    execFileSync('storescu', ['-xy', '127.0.0.1', String(orthanc.dicomPort), path]);
    const [study] = await all(client.searchStudies({ ModalitiesInStudy: 'CR' }));
    const [instance] = await client.studyMetadata(jsonText(study, '0020000D'));
    const bytes = await client.retrieve(instanceRefOf(instance));
    expect(Buffer.from(bytes).includes(readFileSync(path).subarray(-5000, -100))).toBe(true);
  });

  test('a study of more than a page is listed whole', async () => {
    for (let index = 0; index < 105; index++) await client.store(reportIn('2.25.12', `2.25.12.${index}`));
    expect(await client.studyInstances('2.25.12')).toHaveLength(105);
  });

  test('what is missing is told from what is wrong', async () => {
    const missing = { studyUid: '2.25.9', seriesUid: '2.25.8', sopInstanceUid: '2.25.7' };
    await expect(client.retrieve(missing)).rejects.toMatchObject({ notFound: true, transient: false });
    await expect(client.studyMetadata('2.25.9')).rejects.toMatchObject({ notFound: true });
    expect(await client.studyInstances('2.25.9')).toEqual([]);
    await expect(client.store({ bytes: Buffer.from('junk'), sopInstanceUid: '2.25.7' })).rejects.toThrow();

    const stranger = new DicomWebClient({ baseUrl: orthanc.dicomWebUrl });
    await expect(stranger.studyMetadata('2.25.10')).rejects.toMatchObject({ status: 401, transient: false });
    const astray = new DicomWebClient({ baseUrl: `${orthanc.url}/wrong`, auth });
    await expect(astray.studyInstances('2.25.10')).rejects.toThrow(/base URL/);
    await Promise.all([stranger.close(), astray.close()]);
  });

  test('an outage is transient, and the same client works after it', async () => {
    await client.store(reportIn('2.25.13'));
    await orthanc.halt();
    await expect(client.studyMetadata('2.25.13')).rejects.toMatchObject({ transient: true });
    await orthanc.start();
    expect(await client.studyMetadata('2.25.13')).toHaveLength(1);
    expect(await client.getJson('../changes?limit=1')).toMatchObject({ Changes: [{ Seq: 1 }] });
  });
});
