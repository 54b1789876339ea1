import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import Database from 'libsql';
import { smallImage } from '../../../../test/support/archive.ts';
import { until } from '../../../../test/support/waiting.ts';
import { ROOT, scratchFolder } from '../../../../test/support/outside.ts';
import { Archive, watchFolders } from './index.ts';

const scratch = scratchFolder();
const newFolder = () => mkdtempSync(join(scratch, 'f'));
const endings = [];
afterEach(async () => {
  for (const end of endings.splice(0).reverse()) await end();
});

async function open(folder = newFolder()) {
  const archive = await Archive.open(folder);
  endings.push(() => archive.close());
  return archive;
}

function heardFrom(archive) {
  const studies = [];
  archive.announceTo(({ studyUid }) => void studies.push(studyUid));
  return studies;
}

const studiesIn = (archive) => archive.index.search('studies', []).map((study) => study.StudyInstanceUID);
const filesIn = ({ folder }) => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.dcm'));

describe('storing', () => {
  test('the same file, however often and at once, is stored and announced once', async () => {
    const archive = await open();
    const heard = heardFrom(archive);
    const [instance] = await Promise.all([1, 2, 3].map(() => archive.store(smallImage('1.1'))));
    await archive.store(smallImage('1.2'));
    await until('the announcement', () => heard.includes('1.2'));
    expect(heard).toEqual(['1.1', '1.2']);
    expect(await archive.read(instance)).toEqual(smallImage('1.1'));
  });

  test('taken UIDs never overwrite a file, or file an image under another patient', async () => {
    const archive = await open();
    const instance = await archive.store(smallImage('1.1'));
    await expect(archive.store(smallImage('1.1', { PatientSex: 'F' }))).rejects.toThrow(/different file/);
    const stranger = smallImage('1.1', { SOPInstanceUID: '1.9', PatientID: 'Q' });
    await expect(archive.store(stranger)).rejects.toThrow(/another patient/);
    expect(await archive.read(instance)).toEqual(smallImage('1.1'));
  });

  test('a paused copy that looked whole gives way to the whole file', async () => {
    const archive = await open();
    await archive.store(smallImage('1.1').subarray(0, -268));
    await archive.store(smallImage('1.1').fill(0, smallImage('1.1').length - 100));
    expect(await archive.read(await archive.store(smallImage('1.1')))).toEqual(smallImage('1.1'));
  });

  test('a cut file is refused, and junk UIDs reach no path', async () => {
    const archive = await open();
    await expect(archive.store(smallImage('1.1').subarray(0, -1))).rejects.toMatchObject({ code: 'truncated' });
    const { studyUid } = await archive.store(smallImage('../../x'));
    expect(studiesIn(archive)).toEqual([studyUid]);
    expect(filesIn(archive)).toEqual([expect.stringMatching(/^files.[0-9a-f]{2}.[0-9a-f]{64}\.dcm$/)]);
  });

  test('a removed study leaves no file, and may come again', async () => {
    const archive = await open();
    for (const study of ['1.1', '1.2']) await archive.store(smallImage(study));
    await archive.removeStudy('1.2');
    expect([studiesIn(archive), filesIn(archive).length]).toEqual([['1.1'], 1]);
    await archive.store(smallImage('1.2', { SOPInstanceUID: '1.7' }));
    expect(archive.index.instances({ studyUid: '1.2' })).toMatchObject([{ sopInstanceUid: '1.7' }]);
  });
});

describe('recovering', () => {
  test('a listener that fails is told again, in order', async () => {
    const archive = await open();
    const heard = [];
    archive.announceTo(({ studyUid }) => {
      if (heard.push(studyUid) === 1) throw new Error('The ledger is down.');
    });
    for (const study of ['1.1', '1.2']) await archive.store(smallImage(study));
    await until('the announcement', () => heard.length === 3);
    expect(heard).toEqual(['1.1', '1.1', '1.2']);
  });

  test('after kill -9, what was stored is there and what was not accepted is announced', async () => {
    const folder = newFolder();
    const contents = `
      import { Archive } from './index.ts';
      const archive = await Archive.open(process.argv[2]);
      for (const file of process.argv.slice(3)) await archive.store(Buffer.from(file, 'base64'));
      archive.announceTo(({ studyUid }) => studyUid === '1.2' && process.kill(process.pid, 'SIGKILL'));`;
    const outfile = join(folder, 'crash.mjs');
    const external = Object.keys(jest.requireActual('hilum/package.json').dependencies);
    buildSync({
      stdin: { contents, resolveDir: __dirname },
      bundle: true,
      format: 'esm',
      platform: 'node',
      external,
      outfile,
    });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    const files = ['1.1', '1.2', '1.3'].map((study) => smallImage(study).toString('base64'));
    expect(spawnSync(process.execPath, [outfile, join(folder, 'archive'), ...files]).signal).toBe('SIGKILL');

    const archive = await open(join(folder, 'archive'));
    const heard = heardFrom(archive);
    await until('the announcement', () => heard.includes('1.3'));
    expect([heard, studiesIn(archive)]).toEqual([
      ['1.2', '1.3'],
      ['1.3', '1.2', '1.1'],
    ]);
  });

  test('a lost index is built again from the files', async () => {
    const [first, folder] = [await open(), newFolder()];
    for (const study of ['1.1', '1.2']) await first.store(smallImage(study));
    cpSync(join(first.folder, 'files'), join(folder, 'files'), { recursive: true });
    writeFileSync(join(folder, 'files/damaged.dcm'), 'x');
    expect(studiesIn(await open(folder)).sort()).toEqual(['1.1', '1.2']);
  });

  test("a later release's archive is left alone", async () => {
    const folder = newFolder();
    new Database(join(folder, 'index.db')).exec('PRAGMA user_version = 2');
    await expect(Archive.open(folder)).rejects.toThrow(/later release/);
  });
});

describe('watching folders', () => {
  async function watching(archive, folder, options) {
    const refused = [];
    const onRefused = (path, { reason }) => refused.push([path.slice(folder.length + 1), reason.code]);
    const watch = await watchFolders(archive, [folder], { onRefused, settleMs: 30, sweepMs: 1e6, ...options });
    endings.push(() => watch.close());
    await watch.imported;
    return { watch, refused };
  }

  test('takes in what is there and what comes, at any depth, and says what it cannot read', async () => {
    const folder = newFolder();
    const archive = await open(join(folder, 'data'));
    writeFileSync(join(folder, 'IM1'), smallImage('1.1'));
    writeFileSync(join(folder, 'notes.txt'), 'These are not images.');
    writeFileSync(join(folder, 'late.part'), smallImage('1.3'));
    symlinkSync(folder, join(folder, 'loop'));
    const { refused } = await watching(archive, folder);
    mkdirSync(join(folder, 'a/b'), { recursive: true });
    writeFileSync(join(folder, 'a/b/two.dcm'), smallImage('1.2'));
    await until('the import', () => studiesIn(archive).length === 2 && refused.length > 0);
    expect(studiesIn(archive).sort()).toEqual(['1.1', '1.2']);
    renameSync(join(folder, 'late.part'), join(folder, 'a/b/late.dcm'));
    await until('the import', () => studiesIn(archive).includes('1.3'));
    expect(refused).toEqual([['notes.txt', 'unknown-format']]);
  });

  test('a half-written file is taken in once it is whole, even after it was given up', async () => {
    const [archive, folder, whole] = [await open(), newFolder(), smallImage('1.1')];
    const { refused } = await watching(archive, folder);
    writeFileSync(join(folder, 'a.dcm'), whole.subarray(0, -100));
    await until('the refusal', () => refused.length > 0);
    expect([refused, studiesIn(archive)]).toEqual([[['a.dcm', 'truncated']], []]);
    writeFileSync(join(folder, 'a.dcm'), whole.subarray(-100), { flag: 'a' });
    await until('the import', () => studiesIn(archive).length > 0);
    expect(await archive.read(archive.index.instances({ studyUid: '1.1' })[0])).toEqual(whole);
  });

  test('a folder that goes and comes back is found again', async () => {
    const [archive, folder] = [await open(), newFolder()];
    await watching(archive, folder, { sweepMs: 50 });
    rmSync(folder, { recursive: true });
    mkdirSync(folder);
    writeFileSync(join(folder, 'a.dcm'), smallImage('1.1'));
    await until('the import', () => studiesIn(archive).length > 0);
    expect(studiesIn(archive)).toEqual(['1.1']);
  });

  test('a restart does not bring back a study that was removed', async () => {
    const [archive, folder] = [await open(), newFolder()];
    writeFileSync(join(folder, 'a.dcm'), smallImage('1.1'));
    const { watch } = await watching(archive, folder);
    await until('the import', () => studiesIn(archive).length > 0);
    await watch.close();
    await archive.removeStudy('1.1');
    await watching(archive, folder);
    expect(studiesIn(archive)).toEqual([]);
  });

  test('a folder that is not there is a mistake in the call', async () => {
    await expect(watching(await open(), join(scratch, 'missing'))).rejects.toThrow(/no folder/);
  });
});
