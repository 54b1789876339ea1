import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readReportBytes } from '@hilum/dicom';
import { describeWith, hilum, jsonLines, scratchFolder, SHARED } from '../support/outside.ts';
import { dciodvfyErrors, dsrdump, highdicom, REPORT_JUDGES } from '../support/report-judges.ts';

describeWith(['shared', ...REPORT_JUDGES], 'the reports on real chests', () => {
  const out = scratchFolder();
  const folder = join(SHARED, 'data/dicom');
  let results;

  beforeAll(() => {
    const index = readFileSync(join(folder, 'index.csv'), 'utf8');
    const files = [...index.matchAll(/^([^,\n]+),analysed,/gm)].map(([, name]) => join(folder, name));
    results = jsonLines(hilum('analyze', '--json', '--out', out, ...files).stdout);
    expect(results.map(({ status }) => status)).toEqual(Array(14).fill('analysed'));
  });

  test('have no error in dciodvfy', () => {
    expect(results.flatMap(({ report }) => dciodvfyErrors(report))).toEqual([]);
  });

  test('are read by dsrdump', () => {
    for (const { report } of results) expect(dsrdump(report)).toContain('Imaging Measurement Report');
  });

  test('give highdicom each probability', () => {
    highdicom(...results.map(({ report }) => report)).forEach(({ groups }, i) => {
      const certainties = groups.flatMap(({ measurements }) => Object.values(measurements));
      for (const { probability, call } of results[i].findings) {
        if (call === 'absent') continue;
        expect(Math.min(...certainties.map((value) => Math.abs(value - 100 * probability)))).toBeLessThan(0.51);
      }
      expect(groups.length).toBeGreaterThan(0);
    });
  });

  test('give our own reader the whole result', () => {
    for (const result of results) {
      const { analysis } = readReportBytes(readFileSync(result.report));
      expect({ ...analysis, file: result.file, status: 'analysed', report: result.report }).toEqual(result);
    }
  });
});
