import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_RULES, studyArrivedSchema, studyTriagedSchema } from '@hilum/core';
import { loadSettings, SETTING_GROUPS, variableOf } from '@hilum/runtime';
import { parse } from 'yaml';
import { mappingOf } from '../../services/orchestrator/src/deliveries/hl7/mapping.ts';
import { oruOf } from '../../services/orchestrator/src/deliveries/hl7/oru.ts';
import { blocksOf, read } from '../docs/pages.ts';
import { hilum, scratchFolder } from '../support/outside.ts';

const folder = scratchFolder();
const blocks = (page, language) => blocksOf(`docs/${page}.md`, language);
const variables = Object.values(SETTING_GROUPS).flatMap((group) => Object.keys(group).map(variableOf));

function settingsIn(text) {
  writeFileSync(join(folder, 'hilum.env'), text);
  return loadSettings({ env: {}, file: join(folder, 'hilum.env') });
}

test('the settings page lists every setting with its default, as the doctor does', () => {
  const listed = hilum('doctor', '--list').stdout;
  const rows = [...read('docs/settings.md').matchAll(/^\| `(HILUM_\w+)` +\| (?:`(.*?)`)? *\|/gm)];
  expect(rows.map(([, name, fallback = '']) => `#${name}=${fallback}`)).toEqual(listed.match(/^#HILUM_.*/gm));
  expect(settingsIn(listed.replace(/^#(?=HILUM_)/gm, ''))).toEqual(loadSettings({ env: {} }));
});

test.each(['hospital', 'events', 'outputs', 'operations', 'settings'])(
  'the %s page names only real settings',
  (page) => {
    const named = read(`docs/${page}.md`).match(/\bHILUM_\w*[A-Z]\b/g);
    expect(
      named
        .map((name) => name.replace(/_FILE$/, ''))
        .filter((name) => ![...variables, 'HILUM_SETTINGS'].includes(name)),
    ).toEqual([]);
  },
);

test("the pages' settings are accepted", () => {
  writeFileSync(join(folder, 'database-url'), 'postgres://db.example.org/hilum\n');
  for (const name of ['archive-password', 'admin-key']) writeFileSync(join(folder, name), `${'k'.repeat(24)}\n`);
  expect(settingsIn(blocks('hospital', 'ini')[0])).toMatchObject({ shadow: true, bridge: 'qido' });
  expect(settingsIn(blocks('settings', 'ini')[0]).rules).toEqual(DEFAULT_RULES);
  expect(mappingOf(blocks('outputs', 'ini')[0]).get('OBR-2')).toBe('{accession}');
});

test("the pages' events fit their schemas, and give the ORU that is shown", () => {
  const [arrived, triaged] = blocks('events', 'json').map((text) => JSON.parse(text));
  expect(studyArrivedSchema.parse(arrived)).toEqual(arrived);
  expect(studyTriagedSchema.parse(triaged)).toEqual(triaged);
  const inAnyZone = (text) => text.replaceAll('\r', '\n').replace(/\d{14}[+-]\d{4}/g, '');
  expect(inAnyZone(oruOf(triaged, mappingOf()).toString())).toBe(inAnyZone(blocks('outputs', 'hl7')[0]));
});

test('the Compose file has no default secret, publishes on loopback alone, and gives settings that are accepted', () => {
  const text = read('deploy/compose.yaml');
  const secret = 'k'.repeat(48);
  const { services } = parse(text.replace(/\$\{\w+:\?.*?\}/g, secret), { merge: true });
  const environment = Object.values(services).flatMap((service) => Object.entries(service.environment));
  const secrets = environment.filter(([name]) => /PASSWORD|KEY|DATABASE_URL/.test(name));
  expect(secrets.map(([, value]) => value)).toEqual(Array(6).fill(expect.stringContaining(secret)));
  for (const port of Object.values(services).flatMap(({ ports = [] }) => ports)) expect(port).toMatch(/^127\.0\.0\.1:/);
  expect(loadSettings({ env: services.orchestrator.environment })).toMatchObject({
    bridge: 'orthanc',
    adminKeys: [secret],
  });
  expect(loadSettings({ env: services.worker.environment })).toMatchObject({
    kafkaBrokers: ['kafka:9092'],
    port: 8080,
  });
});
