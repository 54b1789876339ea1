import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDicom, readReportBytes } from '@hilum/dicom';
import { startOrthanc } from '../support/orthanc.ts';
import { describeWith, HILUM, hilum, jsonLines, ROOT, scratchFolder, SHARED } from '../support/outside.ts';
import { dciodvfyErrors } from '../support/report-judges.ts';

describe.each([
  ['a demo study', [], join(ROOT, 'samples/studies/effusion-1.dcm')],
  ['a real chest', ['shared'], join(SHARED, 'data/dicom/wg04_rg1_j2k_lossy.dcm')],
])('%s', (title, needs, chest) => {
  describeWith([...needs, 'Orthanc', 'dcmodify', 'dciodvfy'], `${title} in Orthanc`, () => {
    const scratch = scratchFolder();
    const headers = { authorization: `Basic ${btoa('hilum:s3cret')}` };
    const call = (path, options) => fetch(orthanc.url + path, { headers, ...options });
    const instances = async () => (await call('/instances?expand')).json();
    const analyze = (...args) => {
      const { status, stdout, stderr } = hilum('analyze', '--json', ...args);
      expect(stdout + stderr).not.toContain('s3cret');
      return { status, results: jsonLines(stdout) };
    };
    let orthanc, url;

    beforeAll(async () => {
      orthanc = await startOrthanc({ AuthenticationEnabled: true, RegisteredUsers: { hilum: 's3cret' } });
      const lateral = join(scratch, 'lateral.dcm');
      writeFileSync(lateral, readFileSync(chest));
      execFileSync('dcmodify', ['--no-backup', '--gen-inst-uid', '--insert', 'ViewPosition=LL', lateral]);
      for (const file of [chest, lateral]) await call('/instances', { method: 'POST', body: readFileSync(file) });
      const { studyUid } = readDicom(readFileSync(chest)).source;
      url = `${orthanc.dicomWebUrl.replace('//', '//hilum:s3cret@')}/studies/${studyUid}`;
    });
    afterAll(() => orthanc.stop());

    test('is read as its file is, and the archive is left alone without --store', async () => {
      const { status, results } = analyze(url);
      expect(status).toBe(0);
      expect(results.map(({ status, reason }) => reason?.code ?? status).sort()).toEqual(['analysed', 'lateral-view']);
      expect(results.find(({ findings }) => findings).findings).toEqual(analyze(chest).results[0].findings);
      expect(await instances()).toHaveLength(2);
    });

    test('gets one valid report back, however often it is stored', async () => {
      const [first, second] = [1, 2].map(() => analyze(url, '--store').results.find(({ stored }) => stored));
      expect(second).toEqual(first);
      const held = await instances();
      expect(held).toHaveLength(3);
      const { ID } = held.find(({ MainDicomTags }) => MainDicomTags.SOPInstanceUID === first.stored);
      const bytes = new Uint8Array(await (await call(`/instances/${ID}/file`)).arrayBuffer());
      writeFileSync(join(scratch, 'report.dcm'), bytes);
      expect(dciodvfyErrors(join(scratch, 'report.dcm'))).toEqual([]);
      expect(readReportBytes(bytes).analysis.findings).toEqual(first.findings);
      expect(await (await call('/studies')).json()).toHaveLength(1);
    });

    test("takes the credentials of the settings, for that archive's URLs alone", () => {
      const exitWith = (HILUM_ARCHIVE_URL) => {
        const env = { HILUM_ARCHIVE_URL, HILUM_ARCHIVE_USERNAME: 'hilum', HILUM_ARCHIVE_PASSWORD: 's3cret' };
        return spawnSync(process.execPath, [HILUM, 'analyze', url.replace('hilum:s3cret@', '')], { env }).status;
      };
      expect(exitWith(`${orthanc.dicomWebUrl}/`)).toBe(0);
      expect(exitWith(`${orthanc.url}/other`)).toBe(1);
    });

    test('fails with a reason for an unknown study or a wrong password', () => {
      const { status, results } = analyze(`${url}9`, url.replace('s3cret', 'wrong'));
      expect(status).toBe(1);
      expect(results.map(({ reason }) => reason.code)).toEqual(['archive-error', 'archive-error']);
      expect(results[1].reason.message).toContain('credentials');
    });
  });
});
