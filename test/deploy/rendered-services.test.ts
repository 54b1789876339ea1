import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { freePorts, startOrthanc } from '../support/orthanc.ts';
import { describeWith, HILUM, ROOT, scratchFolder } from '../support/outside.ts';
import { NEEDS, startServers } from '../support/servers.ts';
import { eventually } from '../support/waiting.ts';
import { containerOf, environmentOf, render } from './chart.ts';
import { expectToServe } from './checkout.ts';

describeWith(['helm', ...Object.values(NEEDS).flat()], "the services, with the chart's commands and variables", () => {
  const secrets = {
    'admin-keys': randomBytes(24).toString('hex'),
    // As `kubectl create secret --from-file` keeps it.
    'orthanc-password': `${randomBytes(24).toString('hex')}"\\ $x:&\r\n`,
  };
  const headers = { authorization: `Bearer ${secrets['admin-keys']}` };
  const services = {};
  let servers, orthanc, chart;

  beforeAll(async () => {
    servers = await startServers(['kafka', 'postgres']);
    secrets['database-url'] = servers.env.HILUM_DATABASE_URL;
    // Only where things are differs from a cluster: the addresses, the folders and the ports.
    const { find } = render('gateway');
    const gateway = containerOf(find('StatefulSet', 'orthanc'));
    const [shell, ...script] = gateway.command;
    const password = execFileSync(shell, [...script, 'printenv', 'ARCHIVE_PASSWORD'], {
      env: environmentOf(gateway, secrets),
      encoding: 'utf8',
    }).slice(0, -1);
    const rendered = find('ConfigMap', 'orthanc').data['orthanc.json'];
    const configuration = JSON.parse(rendered.replace('${ARCHIVE_PASSWORD}', () => password));
    const placed = /Directory$|Port$|^Plugins$|^RemoteAccessAllowed$/;
    orthanc = await startOrthanc(
      Object.fromEntries(Object.entries(configuration).filter(([key]) => !placed.test(key))),
    );
    chart = render('gateway', {
      settings: { kafkaBrokers: servers.env.HILUM_KAFKA_BROKERS, kafkaTls: false, archiveUrl: orthanc.dicomWebUrl },
      worker: { autoscaling: { enabled: true } },
      monitoring: { alerts: true, dashboard: true },
    });

    const migrate = containerOf(chart.find('Job', 'migrate'));
    execFileSync(process.execPath, [HILUM, ...migrate.args], { env: environmentOf(migrate, secrets) });
    for (const name of ['orchestrator', 'worker']) {
      const container = containerOf(chart.find('Deployment', name));
      const [port] = await freePorts(1);
      const args = container.args.map((arg) => (arg === String(container.ports[0].containerPort) ? String(port) : arg));
      const env = environmentOf(container, secrets);
      if (container.volumeMounts.some(({ mountPath }) => mountPath === '/pack')) {
        env.HILUM_PACK = env.HILUM_PACK.replace('/pack/calibrated', join(ROOT, 'models/default'));
      }
      const child = spawn(process.execPath, [HILUM, ...args], { env, stdio: 'ignore' });
      const get = (path, options) => fetch(`http://127.0.0.1:${port}${path}`, options);
      services[name] = { container, env, child, get, exited: once(child, 'exit') };
    }
  }, 300_000);

  afterAll(async () => {
    for (const { child } of Object.values(services)) child.kill('SIGKILL');
    await Promise.all([servers?.stop(), orthanc?.stop()]);
  });

  test('answer their probes', async () => {
    for (const { container, get } of Object.values(services)) {
      for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
        await eventually(async () => expect((await get(httpGet.path)).status).toBe(200));
      }
    }
  });

  test('triage a chest from a named sender, and from no other', async () => {
    const study = join(ROOT, 'samples/studies/pneumothorax-1.dcm');
    const send = (title) =>
      spawnSync('storescu', ['-xy', '-aet', title, '127.0.0.1', `${orthanc.dicomPort}`, study]).status;
    expect(send('STRANGER')).not.toBe(0);
    expect(send('PACS')).toBe(0);
    expect((await services.orchestrator.get('/api/worklist')).status).toBe(401);
    await eventually(async () => {
      const { rows } = await (await services.orchestrator.get('/api/worklist', { headers })).json();
      expect(rows).toMatchObject([{ state: 'triaged', priority: 'critical' }]);
    });
  });

  test.each(['orchestrator', 'worker'])('pass the check that the notes suggest for the %s', (name) => {
    expect(
      spawnSync(process.execPath, [HILUM, 'doctor', name], { env: services[name].env, encoding: 'utf8' }),
    ).toMatchObject({ status: 0 });
  });

  test('have the metrics that the alerts and the dashboard name, and the group that KEDA watches', async () => {
    const scraped = await Promise.all(Object.values(services).map(async ({ get }) => (await get('/metrics')).text()));
    for (const [name] of chart.text.matchAll(/\bhilum_\w+?(?=(_bucket)?\{)/g))
      expect(scraped.join('')).toContain(`# TYPE ${name} `);
    const { consumerGroup, topic } = chart.find('ScaledObject', 'worker').spec.triggers[0].metadata;
    expect(scraped[1]).toMatch(`hilum_consumer_up{group="${consumerGroup.replace('hilum.', '')}"`);
    expect(scraped[1]).toMatch(`topic="${topic.replace('hilum.', '')}"`);
  });

  test('stop cleanly on SIGTERM', async () => {
    for (const { child, exited } of Object.values(services)) {
      child.kill();
      expect(await exited).toEqual([0, null]);
    }
  });
});

describeWith(['helm'], 'the evaluation values', () => {
  const data = scratchFolder();

  test('serve the demo studies', async () => {
    const container = containerOf(render('evaluation').find('StatefulSet', 'embedded'));
    const args = container.args.map((arg) => (arg === '/data' ? data : arg.replace('/opt/hilum', ROOT)));
    await expectToServe(process.execPath, [HILUM, ...args], { env: environmentOf(container, {}) });
  });
});
