import { DicomWebClient, DicomWebError } from '@hilum/dicom';
import { loadSettings } from '@hilum/runtime';
import { serveArchive, smallImage } from '../../../../test/support/archive.ts';
import { startOrthanc } from '../../../../test/support/orthanc.ts';
import { describeWith, scratchFolder } from '../../../../test/support/outside.ts';
import { bridgesOf, studiesBetween } from './index.ts';
import { DAY_MS, dicomDay } from '../days.ts';

const folder = scratchFolder();
const daysAgo = (days) => dicomDay(Date.now() - days * DAY_MS);
const closers = [];
afterEach(async () => {
  jest.restoreAllMocks();
  for (const close of closers.splice(0).reverse()) await close();
});

function site(baseUrl, env) {
  const client = new DicomWebClient({ baseUrl, retries: 0 });
  const settings = loadSettings({ env });
  closers.push(() => client.close());
  return {
    client,
    settings,
    cursor: undefined,
    store(study, { SOPInstanceUID = `${study}.1.1`, ...attributes } = {}) {
      const bytes = smallImage(study, { StudyDate: daysAgo(0), SOPInstanceUID, ...attributes });
      return client.store({ bytes, sopInstanceUid: SOPInstanceUID });
    },
    /** With a new bridge each time, as after a restart: only the cursor carries over. */
    async arrivals(bridge = bridgesOf(settings, client)[0]) {
      const found = [];
      for (let more = true; more;) {
        const page = await bridge.poll(this.cursor);
        found.push(...page.studyUids);
        ({ cursor: this.cursor, more } = page);
      }
      return found.sort();
    },
  };
}

async function orthancSite(env, configuration) {
  const orthanc = await startOrthanc(configuration);
  closers.push(orthanc.stop);
  return Object.assign(site(orthanc.dicomWebUrl, env), { orthanc });
}

async function embeddedSite(env) {
  const { url, stop } = await serveArchive(folder);
  closers.push(stop);
  return site(url, env);
}

async function deleteStudy({ orthanc }, uid) {
  const lookUp = await fetch(`${orthanc.url}/tools/lookup`, { method: 'POST', body: uid });
  await fetch(orthanc.url + (await lookUp.json())[0].Path, { method: 'DELETE' });
}

const nextSecond = () => new Promise((resolve) => setTimeout(resolve, 1100));

function testBridge(open) {
  test('starts from now, resumes where it stopped, and sees a late image', async () => {
    const archive = await open();
    await archive.store('1.1');
    await nextSecond();
    expect(await archive.arrivals()).toEqual([]);

    await archive.store('1.2');
    await archive.store('1.3', { Modality: 'DX' });
    expect(await archive.arrivals()).toEqual(['1.2', '1.3']);
    expect(await archive.arrivals()).toEqual([]);

    await archive.store('1.1', { SOPInstanceUID: '1.1.1.2' });
    await archive.store('1.2', { SeriesInstanceUID: '1.2.2', SOPInstanceUID: '1.2.2.1' });
    const before = archive.cursor;
    expect(await archive.arrivals()).toEqual(['1.1', '1.2']);
    archive.cursor = before;
    expect(await archive.arrivals()).toEqual(['1.1', '1.2']);
  });

  test('reads past one page', async () => {
    const archive = await open();
    await archive.arrivals();
    const uids = Array.from({ length: 110 }, (_, index) => `1.${1000 + index}`);
    for (const uid of uids) await archive.store(uid);
    expect([...new Set(await archive.arrivals())]).toEqual(uids);
  });
}

function testSearch(open) {
  testBridge(open);

  test('catches up on a stop that was longer than its window', async () => {
    const archive = await open();
    const now = Date.now();
    jest.spyOn(Date, 'now').mockReturnValue(now - 9 * DAY_MS);
    await archive.arrivals();
    jest.restoreAllMocks();
    await archive.store('1.1', { StudyDate: daysAgo(8) });
    await archive.store('1.2', { StudyDate: daysAgo(-1) });
    await archive.store('1.3', { StudyDate: daysAgo(30) });
    await archive.store('1.4', { Modality: 'CT' });
    expect(await archive.arrivals()).toEqual(['1.1', '1.2']);
  });

  test('lists a range of days for the back-fill', async () => {
    const archive = await open();
    for (const day of ['0227', '0228', '0301', '0302']) await archive.store(`1.1${day}`, { StudyDate: `2026${day}` });
    const uids = [];
    for await (const day of studiesBetween(archive.client, '2026-02-28', '2026-03-01')) uids.push(...day.studyUids);
    expect(uids).toEqual(['1.10228', '1.10301']);
  });
}

describe('QIDO polling of the embedded archive', () => testSearch(() => embeddedSite({ HILUM_BRIDGE: 'qido' })));
describeWith(['Orthanc'], 'QIDO polling of Orthanc', () => testSearch(() => orthancSite({ HILUM_BRIDGE: 'qido' })));

describeWith(['Orthanc'], 'a search of Orthanc', () => {
  const two = (number) => String(number).padStart(2, '0');
  const timeOf = (index) => [`07${two(index)}`, `08${two(index)}30.5`, `23${two(index)}59`][index % 3];
  async function storing(count, configuration) {
    const archive = await orthancSite({ HILUM_BRIDGE: 'qido' }, configuration);
    await archive.arrivals();
    const uids = Array.from({ length: count }, (_, index) => `1.${100 + index}`);
    for (const [index, uid] of uids.entries()) await archive.store(uid, { StudyTime: timeOf(index) });
    return { archive, uids };
  }

  test('loses no study to a cap on its results', async () => {
    const { archive, uids } = await storing(60, { LimitFindResults: 25 });
    expect(await archive.arrivals()).toEqual(uids);
  });

  test('ends where the archive refuses or ignores a range of times', async () => {
    const { archive, uids } = await storing(25);
    const start = archive.cursor;
    const search = archive.client.searchStudies.bind(archive.client);
    for (const refuses of [true, false]) {
      const asked = [];
      archive.cursor = start;
      archive.client.searchStudies = ({ StudyTime, ...query }) => {
        if (StudyTime && asked.push(StudyTime) && refuses) throw new DicomWebError('No.', { status: 400 });
        return search(query);
      };
      expect([await archive.arrivals(), asked.length]).toEqual([uids, 2]);
    }
  });

  test('sees a study that has been moved to another patient', async () => {
    const { archive, uids } = await storing(1);
    await archive.arrivals();
    await deleteStudy(archive, uids[0]);
    await archive.store(uids[0], { PatientID: 'Q' });
    expect(await archive.arrivals()).toEqual(uids);
  });
});

describeWith(['Orthanc'], "Orthanc's change feed", () => {
  const open = () => orthancSite({ HILUM_BRIDGE: 'orthanc' });
  testBridge(open);

  test('passes over our own output, notes, further slices and what has been deleted', async () => {
    const archive = await open();
    await archive.arrivals();
    await archive.store('1.1');
    await archive.store('1.2', { Modality: 'CT' });
    expect(await archive.arrivals()).toEqual(['1.1', '1.2']);

    await archive.store('1.1', { SeriesInstanceUID: '2.1', SOPInstanceUID: '2.1.1', Manufacturer: 'Hilum' });
    await archive.store('1.1', { SeriesInstanceUID: '2.2', SOPInstanceUID: '2.2.1', Modality: 'PR' });
    await archive.store('1.2', { SOPInstanceUID: '1.2.1.2', Modality: 'CT' });
    await archive.store('1.3');
    await deleteStudy(archive, '1.3');
    expect(await archive.arrivals()).toEqual([]);
  });

  test('waits for changes that are committed after later ones', async () => {
    const archive = await open();
    await archive.arrivals();
    for (const uid of ['1.1', '1.2']) await archive.store(uid);
    const feed = await archive.client.getJson('../changes');
    const second = feed.Changes.findLastIndex(({ ChangeType }) => ChangeType === 'NewInstance');
    jest.spyOn(archive.client, 'getJson').mockResolvedValueOnce({ ...feed, Changes: feed.Changes.slice(second) });
    expect(await archive.arrivals()).toEqual(['1.1', '1.2']);
  });

  test('misses nothing that came between the start and the first poll, or just before a crash', async () => {
    const archive = await open();
    const [bridge] = bridgesOf(archive.settings, archive.client);
    await archive.store('1.1');
    await archive.orthanc.halt();
    await expect(bridge.poll(undefined)).rejects.toThrow(/could not be reached/);
    await archive.orthanc.start();
    expect(await archive.arrivals(bridge)).toEqual(['1.1']);
  });

  test.each([1, 6])('notices an index restored from a backup, with %i studies since', async (count) => {
    const [restored, original] = await Promise.all([open(), open()]);
    await restored.store('1.1');
    await nextSecond();
    await original.arrivals();
    for (const uid of ['1.2', '1.3', '1.4', '1.5']) await original.store(uid);
    await original.arrivals();
    await nextSecond();

    const uids = Array.from({ length: count }, (_, index) => `2.${index + 1}`);
    for (const uid of uids) await restored.store(uid);
    restored.cursor = original.cursor;
    expect(await restored.arrivals()).toEqual(uids);
  });

  test('says so when the archive is not Orthanc', async () => {
    const archive = await embeddedSite({ HILUM_BRIDGE: 'orthanc' });
    await expect(archive.arrivals()).rejects.toThrow(/Check HILUM_ORTHANC_URL/);
  });
});
