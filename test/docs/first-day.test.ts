import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freshKeys, Parts, startService, worklist } from '../hospital/support/site.js';
import { describeWith, HILUM, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';
import { NEEDS, startServers } from '../support/servers.ts';
import { until } from '../support/waiting.ts';
import { blocksOf } from './pages.ts';

jest.setTimeout(180_000);

const shown = (page, text) => blocksOf(`docs/${page}.md`, 'sh').find((block) => block.includes(text));

// Only addresses and names differ from the pages.
describeWith(
  [...Object.values(NEEDS).flat(), 'psql', 'curl', 'openssl'],
  "a hospital's first day, by the manual",
  () => {
    const cwd = scratchFolder();
    const parts = new Parts();
    const settingsFile = { HILUM_SETTINGS_FILE: join(cwd, 'hilum.env') };
    const { HILUM_SERVICE_KEYS } = freshKeys();
    const save = (name, text) => writeFileSync(join(cwd, name), text);
    const shell = async (script, env) => {
      const options = { cwd, env: { PATH: `${cwd}/bin:${process.env.PATH}`, ...env } };
      return (await promisify(execFile)('sh', ['-ec', script], options)).stdout;
    };
    const databaseUrl = (name) => `postgres://site:p%40ss%2F%25@${new URL(servers.postgres.url).host}/${name}`;
    let servers, orchestrator, worker, key;

    beforeAll(async () => {
      servers = await parts.add(startServers());
      for (const folder of ['bin', 'deploy']) mkdirSync(join(cwd, folder));
      symlinkSync(HILUM, join(cwd, 'bin/hilum'));
      symlinkSync(join(ROOT, 'samples'), join(cwd, 'samples'));
      symlinkSync(join(ROOT, 'samples/studies/pneumothorax-1.dcm'), join(cwd, 'chest.dcm'));
    }, 300_000);
    afterAll(() => parts.stop());

    test('the database, the settings and the doctor', async () => {
      const [sql] = blocksOf('docs/hospital.md', 'sql');
      save('make.sql', sql.replaceAll('hilum', 'site').replace("'PASSWORD'", "'p@ss/%'"));
      await shell(`psql -v ON_ERROR_STOP=1 -f make.sql ${servers.postgres.url}`);
      save('database-url', `${databaseUrl('site')}\n`);
      save('archive-password', 'any\n');
      const here = { ...servers.env, HILUM_KAFKA_TLS: 'false' };
      const [settings] = blocksOf('docs/hospital.md', 'ini');
      save(
        'hilum.env',
        settings.replace(/^(\w+)=(.*)/gm, (_, name, value) => `${name}=${here[name] ?? value}`),
      );
      expect(await shell(shown('hospital', 'hilum doctor'))).toMatch(/^ok +database/m);
      key = readFileSync(join(cwd, 'admin-key'), 'utf8').trim();
    });

    test.each([
      ['postgres', '', /may not create tables\. Make it the owner/],
      ['absent', '', /Create it/],
      ['site', '?sslmode=require', /Turn TLS on/],
    ])('the doctor names the fix for the database %s%s', async (name, query, fix) => {
      const env = {
        ...settingsFile,
        HILUM_DATABASE_URL: databaseUrl(name) + query,
        HILUM_ARCHIVE_URL: servers.orthanc.url,
      };
      const { code, stdout, stderr } = await shell('hilum doctor orchestrator --json', env).catch((failed) => failed);
      expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
      expect(jsonLines(stdout).filter(({ status }) => status === 'failed')).toMatchObject([
        { name: 'archive', detail: expect.stringContaining('HILUM_ARCHIVE_URL') },
        { name: 'database', detail: expect.stringMatching(fix) },
      ]);
    });

    test("Compose's secrets are made once, for their owner alone", async () => {
      const script = `${shown('hospital', 'deploy/.env').split('docker compose')[0]} cat deploy/.env`;
      const secrets = await shell(script);
      expect(secrets).toMatch(/^(\w+=\w{48}\n){3}$/);
      expect(await shell(script)).toBe(secrets);
      expect(statSync(join(cwd, 'deploy/.env')).mode & 0o077).toBe(0);
    });

    test('storescu, and the list by curl', async () => {
      const env = { ...settingsFile, HILUM_SERVICE_KEYS, HILUM_ADMIN_KEYS: key, HILUM_THREADS: '1' };
      [orchestrator, worker] = await parts.addAll(['orchestrator', 'worker'].map((name) => startService([name], env)));
      await until('the bridge', async () =>
        /^hilum_bridge_up.* 1$/m.test(await (await orchestrator.get('metrics')).text()),
      );
      await shell(/^storescu.*/m.exec(shown('hospital', 'storescu'))[0].replace('4242', servers.orthanc.dicomPort));
      const triaged = async () => (await worklist(orchestrator)).filter(({ state }) => state === 'triaged');
      await until('twelve results', async () => (await triaged()).length === 12, { everyMs: 250 });
      const reply = await shell(shown('api', 'curl').replace('http://127.0.0.1:8080', orchestrator.url), { KEY: key });
      expect(JSON.parse(reply).rows).toMatchObject([{ priority: 'critical' }]);
    });

    test('one file to a worker', async () => {
      const command = shown('hospital', '/analyze').replace('http://127.0.0.1:8081', worker.url);
      expect(JSON.parse(await shell(command, { KEY: HILUM_SERVICE_KEYS }))).toMatchObject({ priority: 'critical' });
    });

    test('back-fill', async () => {
      expect(await shell(shown('ledger', 'hilum backfill'), settingsFile)).toMatch('Queued: 0. Already known: 12.');
    });
  },
);
