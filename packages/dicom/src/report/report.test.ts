import { CALLS, PRIORITIES, RESEARCH_NOTICE } from '@hilum/core';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exampleAnalysis, exampleSource } from '../../../../test/support/example-analysis.ts';
import { describeWith, scratchFolder } from '../../../../test/support/outside.ts';
import { dciodvfyErrors, dsrdump, highdicom, REPORT_JUDGES } from '../../../../test/support/report-judges.ts';
import { COPIED_ATTRIBUTES } from '../source-image.ts';
import { dcmjs } from './dcmjs.ts';
import {
  readReport,
  readReportBytes,
  reportUids,
  UnreadableReport,
  writeReport,
  writeSecondaryCapture,
} from './index.ts';

const options = { createdAt: new Date(2025, 0, 2, 3, 4, 5) };
const frozen = readFileSync(join(__dirname, 'fixtures/format-1.dcm'));

const record = (fields, optional = {}) =>
  fc.record({ ...fields, ...optional }, { requiredKeys: Object.keys(fields), noNullPrototype: true });
const anyText = fc.string({ unit: 'binary', maxLength: 90 });
const unit = fc.double({ min: 0, max: 1, noNaN: true });
const coordinate = fc.double({ min: -100, max: 5000, noNaN: true }).map((value) => value + 0);
const box = record({ x: coordinate, y: coordinate, width: coordinate, height: coordinate });
const side = fc.integer({ min: 1, max: 5000 });
const anyFinding = record(
  {
    name: anyText,
    probability: unit,
    call: fc.constantFrom(...CALLS),
    std: unit,
    entropy: unit,
    threshold: unit,
    band: record({ low: unit, high: unit }),
    members: fc.dictionary(
      anyText.map((name) => `${name}/head`),
      unit,
      { maxKeys: 3, noNullPrototype: true },
    ),
  },
  {
    region: box,
    peak: record({ x: coordinate, y: coordinate }),
    heatMap: record({ columns: side, rows: side, values: fc.array(fc.nat(255)), frame: box }),
  },
);
const anyAnalysis = record(
  {
    priority: fc.constantFrom(...PRIORITIES),
    uncertain: fc.boolean(),
    unfamiliar: fc.boolean(),
    image: record({ width: side, height: side }),
    pack: record({ name: anyText, version: anyText, digest: anyText }),
    policyDigest: anyText,
    findings: fc.array(anyFinding, { maxLength: 4 }),
  },
  { correction: record({ quarterTurns: fc.nat(3), inverted: fc.boolean() }) },
);

describe('reading a report', () => {
  test('gives back exactly what was written', () => {
    const { attributes, ...source } = exampleSource();
    fc.assert(
      fc.property(anyAnalysis, (analysis) => {
        const { bytes, sopInstanceUid } = writeReport(analysis, { ...source, attributes }, options);
        expect(readReportBytes(bytes)).toEqual({ analysis, source, sopInstanceUid });
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test('format 1 opens in every release, wherever it lies in memory', () => {
    const shifted = Buffer.concat([Buffer.alloc(3), frozen]).subarray(3);
    const expected = JSON.parse(readFileSync(join(__dirname, 'fixtures/format-1.json'), 'utf8'));
    expect(readReportBytes(shifted).analysis).toEqual(expected);
  });

  test('takes a sequence of one item as the bare item too', () => {
    const { DicomMessage, DicomMetaDictionary } = dcmjs();
    const dataset = DicomMetaDictionary.naturalizeDataset(DicomMessage.readFile(new Uint8Array(frozen).buffer).dict);
    const bare = JSON.parse(JSON.stringify(dataset), (key, value) =>
      key.endsWith('Sequence') && value?.length === 1 ? value[0] : value,
    );
    expect(readReport(bare)).toEqual(readReportBytes(frozen));
  });

  test("passes over another maker's report", () => {
    expect(readReport({ Modality: 'SR', ContentSequence: [{ ValueType: 'IMAGE' }, null] })).toBeUndefined();
  });

  test('tells a later format from a damaged report', () => {
    const changed = (from, to) => Buffer.from(frozen.toString('latin1').replace(from, to), 'latin1');
    expect(() => readReportBytes(changed('ANALYSIS-1', 'ANALYSIS-2'))).toThrow(/later release/);
    expect(() => readReportBytes(changed('"call"', '"cell"'))).toThrow(/damaged/);
    expect(() => readReportBytes(Buffer.from('not DICOM'))).toThrow(UnreadableReport);
  });

  test('a cut file never reads as a report with fewer findings', () => {
    for (let length = 200; length < frozen.length; length += 499) {
      expect(() => readReportBytes(frozen.subarray(0, length)).analysis).toThrow();
    }
  });
});

describe('writing a report', () => {
  test('is repeatable, and its UIDs can be known beforehand', () => {
    const written = writeReport(exampleAnalysis(), exampleSource(), options);
    expect(writeReport(exampleAnalysis(), exampleSource(), options)).toEqual(written);
    expect(written).toMatchObject(reportUids(exampleSource(), exampleAnalysis()).report);
    expect(written.sopInstanceUid).toBe(readReportBytes(frozen).sopInstanceUid);
  });

  test('another image, pack or policy has other UIDs', () => {
    const [source, analysis] = [exampleSource(), exampleAnalysis()];
    const uids = [
      reportUids(source, analysis),
      reportUids({ ...source, sopInstanceUid: '2.25.4' }, analysis),
      reportUids(source, { ...analysis, pack: { digest: 'c' } }),
      reportUids(source, { ...analysis, policyDigest: 'c' }),
    ].flatMap(({ report, capture }) => [...Object.values(report), ...Object.values(capture)]);
    expect(new Set(uids).size).toBe(16);
  });
});

describeWith(REPORT_JUDGES, 'outside judges', () => {
  const folder = scratchFolder();
  let count = 0;
  function saved({ bytes }) {
    const path = join(folder, `${count++}.dcm`);
    writeFileSync(path, bytes);
    expect(dciodvfyErrors(path)).toEqual([]);
    return path;
  }
  const report = (analysis, source = exampleSource(), more = {}) =>
    saved(writeReport(analysis, source, { ...options, ...more }));
  const dumped = (path, keyword) => execFileSync('dcmdump', ['+L', '+P', keyword, path], { encoding: 'utf8' });

  test('highdicom finds the regions, and the names in any script', () => {
    const names = [
      'Müller^Jürgen',
      'Yamada^Tarou=山田^太郎=やまだ^たろう',
      'قباني^لنزار',
      'Люкceмбypг',
      '<b>O"Neil</b>',
    ];
    const [flagged, clear, unknown, ...named] = highdicom(
      report(exampleAnalysis()),
      report(exampleAnalysis({}), exampleSource(), { sopClass: 'comprehensive' }),
      report(exampleAnalysis({ Support_Devices: 0.9 })),
      ...names.map((name) => report(exampleAnalysis(), exampleSource({ PatientName: name, PatientID: `Ø${name}` }))),
    );
    expect(flagged.evidence).toEqual([['2.25.1', '2.25.2', '2.25.3', '1.2.840.10008.5.1.4.1.1.1.1']]);
    expect(flagged.groups).toMatchObject([
      { measurements: { 'UNCERTAIN Pneumothorax': 40 }, evaluations: { Call: 'Undetermined' } },
      { finding: ['60046008', 'SCT', 'Pleural effusion'], measurements: { Effusion: 81.3 } },
    ]);
    expect(flagged.groups[1].polyline.flat()).toEqual([200, 700, 300, 700, 400, 700, 400, 950, 200, 950, 200, 700]);
    expect(clear.sopClassUid).toBe('1.2.840.10008.5.1.4.1.1.88.33');
    expect(clear.groups).toMatchObject([{ trackingIdentifier: 'Nothing flagged', image: '2.25.3' }]);
    expect(unknown.groups[0].finding.slice(1)).toEqual(['99HILUM', 'Support Devices']);
    expect(named.map(({ patientName }) => patientName)).toEqual(names);
    expect(named.map(({ patientId }) => patientId)).toEqual(names.map((name) => `Ø${name}`));
  });

  test('DCMTK shows the summary, the notice and what was not flagged', () => {
    const tree = dsrdump(report(exampleAnalysis()));
    expect(tree).toContain('Priority: urgent. Flagged: Effusion (81%). Uncertain: Pneumothorax (40%).');
    expect(tree).toContain(RESEARCH_NOTICE);
    expect(tree.match(/Clinical finding absent/g)).toHaveLength(12);
  });

  test('any analysis and any junk in the source give a valid report', () => {
    const junk = fc.oneof(anyText, fc.string(), fc.constantFrom('', '20230230', '25:00', 'a\\b', '1^2^3^4^5^6=a=b=c'));
    const others = COPIED_ATTRIBUTES.filter((keyword) => keyword !== 'PatientName' && keyword !== 'PatientID');
    const attributes = record({}, Object.fromEntries(others.map((keyword) => [keyword, junk])));
    fc.assert(
      fc.property(anyAnalysis, attributes, (analysis, found) => {
        expect(dsrdump(report(analysis, { ...exampleSource(), attributes: found }))).toContain('Measurement Group');
      }),
      { seed: 2, numRuns: 25, endOnFailure: true },
    );
  });

  test('values in older forms are put right, and an identifier is never cut', () => {
    const found = { PatientBirthDate: '1950.01.31', StudyTime: '10:15:00', PatientAge: '74y', PatientSex: 'female' };
    const path = report(exampleAnalysis(), exampleSource({ ...found, AccessionNumber: '12345678901234567' }));
    const values = Object.keys(found).map((keyword) => /\[(.*)]/.exec(dumped(path, keyword))[1]);
    expect(values).toEqual(['19500131', '101500', '074Y', 'F']);
    expect(dumped(path, 'AccessionNumber')).toContain('no value');
  });

  test('an over-long name and ID stay as the archive knows them', () => {
    const path = join(folder, 'long.dcm');
    const source = exampleSource({ PatientName: 'N'.repeat(80), PatientID: '7'.repeat(80) });
    writeFileSync(path, writeReport(exampleAnalysis(), source, options).bytes);
    expect(dumped(path, 'PatientName')).toContain(`[${'N'.repeat(80)}]`);
    expect(dumped(path, 'PatientID')).toContain(`[${'7'.repeat(80)}]`);
  });

  test('a secondary capture of odd size is valid, and DCMTK sees its colours', () => {
    const pixels = Uint8Array.from({ length: 45 }, (_, index) => index * 5);
    const write = (width) =>
      writeSecondaryCapture({ width, height: 3, pixels }, exampleAnalysis(), exampleSource(), options);
    expect(execFileSync('dcm2pnm', [saved(write(5))]).subarray(-45)).toEqual(Buffer.from(pixels));
    expect(() => write(4)).toThrow(RangeError);
  });
});
