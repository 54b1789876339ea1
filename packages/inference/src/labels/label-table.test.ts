import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '@hilum/core';
import fc from 'fast-check';
import { scratchFolder } from '../../../../test/support/outside.ts';
import { readBoxes } from './boxes.ts';
import { readLabelTable } from './label-table.ts';

const folder = scratchFolder();
const FINDINGS = [{ name: 'Effusion' }, { name: 'Pleural_Thickening' }];
const CLEAN = [
  ['name', 'labels', 'uncertain', 'split', 'weight', 'patient', 'view', 'age', 'sex'],
  ['a.png', 'Effusion|Pleural_Thickening', '', 'tune', '1.5', '7', 'PA', '57.0', 'M'],
  ['b.png', 'No Finding', '', 'train', '1', '8', 'AP', '30', 'F'],
  ['é.png', '', 'Effusion', 'tune', '', '7', '', '', ''],
];

function write(name, content = '') {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const read = (content, options) => readLabelTable(write('labels.csv', content), options);
const labelsOf = async (content, options) => (await read(content, options)).rows.map(({ labels }) => labels);
const meaning = ({ findings, rows }) => ({ findings, rows: rows.map((row) => ({ ...row, extra: undefined })) });
const csv = (rows) => rows.map((row) => row.join()).join('\n');

beforeAll(() => {
  for (const name of ['a.png', 'b.png', 'é.png']) write(`images/${name}`);
});

test('reads our own format', async () => {
  const { findings, rows, splits } = await read(csv(CLEAN));
  expect(findings).toEqual(['Effusion', 'Pleural_Thickening']);
  expect(splits).toEqual(['tune', 'train']);
  expect(rows[0]).toEqual({
    name: 'a.png',
    source: join(folder, 'images/a.png'),
    patient: '7',
    split: 'tune',
    weight: 1.5,
    view: 'PA',
    age: 57,
    sex: 'M',
    labels: [1, 1],
    extra: { view: 'PA', age: '57.0', sex: 'M' },
  });
  expect(rows.slice(1).map(({ labels }) => labels)).toEqual([
    [0, 0],
    [-1, 0],
  ]);
});

test('gives the same table however it was saved', async () => {
  const expected = meaning(await read(csv(CLEAN)));
  const saving = fc.record({
    separator: fc.constantFrom(',', ';', '\t'),
    newline: fc.constantFrom('\n', '\r\n', '\r'),
    encoding: fc.constantFrom('utf8', 'bom', 'utf16le'),
    title: fc.constantFrom('', 'Chest labels, "final" version', 'sep=;', 'Name'),
    shout: fc.boolean(),
    quote: fc.boolean(),
    pad: fc.constantFrom('', ' '),
    gaps: fc.boolean(),
    decimalComma: fc.boolean(),
    order: fc.shuffledSubarray([...CLEAN[0].keys()], { minLength: CLEAN[0].length }),
  });
  const property = fc.asyncProperty(saving, async (how) => {
    const cellOf = (row, column) => {
      let cell = row[column];
      if (how.shout && column > 0) cell = cell.toUpperCase();
      if (how.decimalComma) cell = cell.replace(/^(\d+)\.(\d+)$/, '$1,$2');
      return how.pad + (how.quote || cell.includes(how.separator) ? `"${cell}"` : cell) + how.pad;
    };
    const lines = CLEAN.flatMap((row) => [
      how.order.map((column) => cellOf(row, column)).join(how.separator),
      ...(how.gaps ? ['', how.separator.repeat(8)] : []),
    ]);
    const text = (how.encoding === 'utf8' ? '' : '\uFEFF') + [how.title, ...lines].join(how.newline);
    expect(meaning(await read(Buffer.from(text, how.encoding === 'utf16le' ? 'utf16le' : 'utf8')))).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('ends any damaged table in a result or a usage error', async () => {
  const clean = csv(CLEAN);
  const damage = fc.array(fc.tuple(fc.nat(clean.length), fc.nat(4), fc.constantFrom(...'",;\n\0|x', '')), {
    maxLength: 6,
  });
  const property = fc.asyncProperty(damage, async (edits) => {
    const text = edits.reduce((so, [at, cut, put]) => so.slice(0, at) + put + so.slice(at + cut), clean);
    const outcome = await read(text).catch((error) => error);
    expect(outcome instanceof UsageError || outcome.rows?.length > 0).toBe(true);
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test("reads ChestX-ray14's own table, and finds its unpacked images", async () => {
  const image = write('nih/images_001/images/00000013_005.png');
  const table = write(
    'nih/Data_Entry_2017.csv',
    'Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,View Position,' +
      'OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y],\n' +
      '00000013_005.png,Effusion|Mass,5,13,056Y,M,AP,2500,2048,0.168,0.168,\n' +
      '00000014_000.png,No Finding,0,14,412,F,PA,2500,2048,0.168,0.168,\n',
  );
  const { findings, rows } = await readLabelTable(table);
  expect(findings).toEqual(['Effusion', 'Mass']);
  expect(rows).toMatchObject([
    { source: image, patient: '13', age: 56, sex: 'M', view: 'AP', labels: [1, 1] },
    { source: { status: 'failed', reason: { code: 'unreadable-file' } }, age: undefined, labels: [0, 0] },
  ]);
});

test("reads CheXpert's table, and leaves its laterals out", async () => {
  const image = write('chexpert/train/patient00002/study1/view1_frontal.jpg');
  const table = write(
    'chexpert/train.csv',
    'Path,Sex,Age,Frontal/Lateral,AP/PA,No Finding,Cardiomegaly,Lung Opacity,Edema,Pleural Effusion\n' +
      'CheXpert-v1.0-small/train/patient00002/study1/view1_frontal.jpg,Female,83,Frontal,AP,,-1.0,0.0,,1.0\n' +
      'CheXpert-v1.0-small/train/patient00002/study1/view2_lateral.jpg,Female,83,Lateral,,1.0,,,,\n',
  );
  const { findings, rows } = await readLabelTable(table);
  expect(findings).toEqual(['Cardiomegaly', 'Lung Opacity', 'Edema', 'Pleural Effusion']);
  expect(rows).toMatchObject([
    { source: image, patient: 'patient00002', sex: 'F', labels: [-1, 0, 0, 1] },
    { source: { status: 'skipped', reason: { code: 'lateral-view' } } },
  ]);
  const aligned = await readLabelTable(table, { findings: [...FINDINGS, { name: 'No Finding' }] });
  expect(aligned.rows[0].labels).toEqual([1, null, 0]);
  expect(aligned.notes).toEqual([expect.stringContaining('"Cardiomegaly", "Lung Opacity", "Edema"')]);
});

test('tells "not labelled" from absent, and finds an image by its name alone', async () => {
  const { rows } = await read('name,Effusion,Mass\nA,?,yes\nb,,N/A\n');
  expect(rows).toMatchObject([{ source: join(folder, 'images/a.png'), labels: [null, 1] }, { labels: [0, null] }]);
});

test('labels a parent from its children', async () => {
  const findings = [{ name: 'Opacity' }, { name: 'Edema', parent: 'Opacity' }, { name: 'Mass', parent: 'Opacity' }];
  const labels = await labelsOf('name,Edema,Mass\na.png,-1,1\nb.png,0,-1\nc.png,0,?\nd.png,0,0\n', { findings });
  expect(labels.map(([parent]) => parent)).toEqual([1, -1, null, 0]);
});

test('takes a table with no labels, and counts a repeated row once', async () => {
  const { findings, rows, notes } = await read('name,class\na.png,frontal\na.png,frontal\n');
  expect(findings).toEqual([]);
  expect(rows).toMatchObject([{ patient: 'a.png', extra: { class: 'frontal' } }]);
  expect(notes).toEqual([expect.stringContaining('patient of its own: 1'), expect.stringContaining('counted once: 1')]);
});

test('says when a row has no label at all, and when a patient is in two splits', async () => {
  const table = 'name,labels,split,patient\na.png,,test,1\nb.png,Mass,train,1\nc.png,Mass,test,2\n';
  const { notes } = await read(table, { split: 'test' });
  expect(notes).toEqual([expect.stringContaining('no finding: 1'), expect.stringMatching(/another split.*: 1/)]);
});

test.each([
  ['name,patient,labels,Effusion\na.png,1,Pleural Thickening,1\n', '"Effusion"'],
  ['name,patient,Effusion,Uncertain\na.png,1,0,Effusion\n', '"Uncertain"'],
])('says which labels of %j it did not read', async (table, column) => {
  expect((await read(table, { findings: FINDINGS })).notes).toEqual([expect.stringContaining(`not read: ${column}.`)]);
});

test('leaves out a column whose heading means something else here', async () => {
  const table = 'name,label,weight,Mass\na.png,3,70 kg,1\n';
  expect(await labelsOf(table, { ignore: ['Label', 'weight'] })).toEqual([[1]]);
});

test('leaves out a lookalike when told to', async () => {
  const table = 'name,labels\na.png,Pericardial effusion\nb.png,"effusion, pleural thickening"\n';
  expect(await labelsOf(table, { findings: FINDINGS, ignore: ['pericardial effusion'] })).toEqual([
    [0, 0],
    [1, 1],
  ]);
});

test.each([
  ['name,labels\na.png,Effusion\nb.png,Efusion\n', /line 3: "Efusion" .* Write "Effusion"/],
  ['name,labels\na.png,left effusion\n', /line 2: "left effusion" .* --ignore/],
  ['Title\nname,Effussion\na.png,1\n', /line 2: "Effussion"/],
  ['name,Effusion\na.png,2\n', /line 2: "2" under "Effusion" is not a label/],
  ['name,label\na.png,1\n', /line 2: "1" is not a finding/],
  ['name,labels\na.png,No Finding|Effusion\n', /line 2: .* Keep one/],
  ['name,labels\na.png,Effusion\n\na.png,Mass\n', /line 4: "a.png" is also on line 2/],
  ['name,labels\na.png,Effusion,Mass\n', /line 2: there are 3 cells under 2 headings/],
  ['name,Effusion,Mass\na.png,1,0\nb.png,1\n', /line 3: there are 2 cells under 3 headings/],
  ['name,Effusion,Pleural Effusion\na.png,1,0\n', /line 1: "Pleural Effusion" repeats/],
  ['name,labels,Labels\na.png,Mass,Mass\n', /two columns/],
  ['name,labels,weight\na.png,Mass,heavy\n', /line 2: the weight "heavy"/],
  ['name,labels\n,Mass\n', /line 2: no image is named/],
  ['name,labels\na.png,"Mass\nb.png,Mass\n', /Quote Not Closed/],
  [Buffer.from('name,labels\né.png,Mass\n', 'latin1'), /line 2: .* Save the table as "CSV UTF-8"/],
  ['name,labels\nelsewhere.png,Mass\n', /None of the images .* --images/],
  ['a.png,Mass\n', /no header/],
  ['', /no header/],
  ['name,labels\n', /no rows/],
])('names the cause of %j', async (table, message) => {
  const error = await read(table, { findings: FINDINGS }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
});

test('names the splits that there are', async () => {
  expect(await labelsOf(csv(CLEAN), { split: 'TRAIN' })).toEqual([[0, 0]]);
  await expect(read(csv(CLEAN), { split: 'test' })).rejects.toThrow('no split "test". It has "tune", "train"');
});

describe('boxes', () => {
  const boxes = (content) => readBoxes(write('boxes.csv', content), ['Infiltration']);
  const box = { x: 0.25, y: 0.5, width: 0.125, height: 0.25 };

  test.each([
    'name,finding,x,y,width,height\na.jpg,Infiltration,0.25,0.5,0.125,0.25\n',
    'Name;Finding;X;Y;Width;Height\na.jpg;infiltration;0,25;0,5;0,125;0,25\n',
    'Image Index,Finding Label,Bbox [x,y,w,h],,,\na.png,Infiltrate,256,512,128,256,,,\n',
  ])('reads %j', async (content) => {
    const boxesOf = await boxes(content);
    expect(boxesOf('a.jpg', 'Infiltration')).toEqual([box]);
    expect(boxesOf('a.jpg', 'Mass')).toEqual([]);
  });

  test('does not guess the size of an image whose box is in pixels', async () => {
    const table = 'name,finding,x,y,width,height\na.jpg,Infiltration,256,512,128,256\n';
    await expect(boxes(table)).rejects.toThrow(/line 2: the x is "256". Give it as a fraction/);
  });
});
