import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { loadSettings, SETTING_GROUPS, variableOf } from '@hilum/runtime';
import { describeWith, PYTHON, ROOT, scratchFolder } from '../support/outside.ts';
import { CHART, containerOf, environmentOf, render, succeeds, template } from './chart.ts';

const EXAMPLES = readdirSync(join(CHART, 'examples')).map((file) => parse(file).name);
const json = (path) => JSON.parse(readFileSync(path, 'utf8'));

describeWith(['helm', 'python'], 'the chart', () => {
  const scratch = scratchFolder();

  test("renders objects that Kubernetes' schemas accept", () => {
    const objects = EXAMPLES.flatMap((example) => render(example).objects);
    const builtIn = objects.filter(({ apiVersion }) => !/keda|coreos/.test(apiVersion));
    const path = join(scratch, 'objects.yaml');
    writeFileSync(path, builtIn.map((object) => JSON.stringify(object)).join('\n---\n'));
    succeeds(join(dirname(PYTHON), 'kubernetes-validate'), '--strict', path);
  });

  describe.each(EXAMPLES)('%s', (example) => {
    test('passes the linter', () => {
      succeeds('helm', 'lint', '--strict', CHART, '-f', join(CHART, `examples/${example}.yaml`));
    });

    test('runs nothing as root or with a writable image, holds no secret, and fences every pod', () => {
      const { pods, objects } = render(example);
      for (const { securityContext, containers } of pods) {
        expect(securityContext.runAsNonRoot).toBe(true);
        expect(containers).toMatchObject([
          { securityContext: { readOnlyRootFilesystem: true }, resources: { limits: {} } },
        ]);
      }
      expect(objects.filter(({ kind }) => kind === 'Secret')).toEqual([]);
      expect(objects.filter(({ kind }) => kind === 'NetworkPolicy')).toHaveLength(pods.length);
    });

    test('gives each of our containers settings that it accepts', () => {
      const secrets = new Proxy(
        {},
        { get: (_, key) => (key === 'database-url' ? 'postgres://db/hilum' : 'k'.repeat(40)) },
      );
      const containers = render(example).pods.flatMap((pod) => pod.containers.filter(({ name }) => name !== 'orthanc'));
      for (const container of containers)
        expect(() => loadSettings({ env: environmentOf(container, secrets) })).not.toThrow();
    });
  });

  test('knows every setting, and gives a worker all of its own and none of the secrets that it has no use for', () => {
    const { settings, secrets } = json(join(CHART, 'values.schema.json')).properties;
    const known = [...settings.propertyNames.enum, ...secrets.propertyNames.enum];
    const setByChart = ['host', 'port', 'migrate', 'pack', 'threads', 'device'];
    const namesIn = (...groups) => groups.flatMap((group) => Object.keys(group));
    expect(new Set([...known, ...setByChart])).toEqual(new Set(namesIn(...Object.values(SETTING_GROUPS))));

    const given = {
      ...Object.fromEntries(settings.propertyNames.enum.map((name) => [name, 'https://x'])),
      kafkaTls: true,
    };
    const references = Object.fromEntries(secrets.propertyNames.enum.map((name) => [name, { name: 'a', key: 'b' }]));
    const { find } = render('gateway', { settings: given, secrets: references });
    const { service, worker, archive, kafka } = SETTING_GROUPS;
    expect(new Set(containerOf(find('Deployment', 'worker')).env.map(({ name }) => name))).toEqual(
      new Set(
        namesIn(service, worker, archive, kafka)
          .filter((name) => name !== 'port')
          .map(variableOf),
      ),
    );
  });

  test('keeps the text of a setting as it is', () => {
    const hl7Mapping = 'MSH-3="A: $(HILUM_DATABASE_URL)"\nMSH-4={{ x }}';
    const container = containerOf(render('hospital', { settings: { hl7Mapping } }).find('Deployment', 'orchestrator'));
    expect(JSON.stringify(container.env)).toContain('$$(HILUM_DATABASE_URL)');
    expect(environmentOf(container, {}).HILUM_HL7_MAPPING).toBe(hl7Mapping);
  });

  test('asks for a GPU, the CUDA image and the CUDA provider together', () => {
    const { find } = render('gpu');
    const container = containerOf(find('Deployment', 'worker'));
    expect(container).toMatchObject({
      image: expect.stringMatching(/-cuda$/),
      resources: { limits: { 'nvidia.com/gpu': 1 } },
    });
    expect(environmentOf(container, {}).HILUM_DEVICE).toBe('cuda');
    expect(environmentOf(containerOf(find('Deployment', 'orchestrator')), {}).HILUM_DEVICE).toBeUndefined();
  });

  test("lets the hook out before it runs, and gives it both services' settings to check", () => {
    const { find } = render('hospital');
    const [policy, job] = ['NetworkPolicy', 'Job'].map((kind) => find(kind, 'migrate').metadata.annotations);
    expect(policy['helm.sh/hook']).toBe(job['helm.sh/hook']);
    expect(Number(policy['helm.sh/hook-weight'])).toBeLessThan(Number(job['helm.sh/hook-weight']));
    const given = ['orchestrator', 'worker'].flatMap((name) => containerOf(find('Deployment', name)).env);
    expect(containerOf(find('Job', 'migrate')).env).toEqual(expect.arrayContaining(given));
  });

  test('has the version of the package', () => {
    expect(render('evaluation').pods[0].containers[0].image).toMatch(`:${json(join(ROOT, 'package.json')).version}`);
  });

  test.each([
    ['a password in plain values', 'hospital', { settings: { archivePassword: 'x' } }, 'archivePassword'],
    ['credentials in a URL', 'hospital', { settings: { archiveUrl: 'https://a:b@pacs/' } }, 'archiveUrl'],
    ['a misspelt setting', 'hospital', { settings: { shaddow: true } }, 'shaddow'],
    ['no database', 'gpu', { secrets: null }, 'secrets'],
    ['no way to sign in', 'gpu', { secrets: { adminKeys: null } }, 'adminKeys'],
    ['an ingress with no certificate', 'hospital', { ingress: { tlsSecret: '' } }, 'tlsSecret'],
    ['an ingress to the embedded set-up', 'evaluation', { ingress: { enabled: true } }, 'ingress/enabled'],
    ['a pack at a branch', 'hospital', { pack: { hub: 'hf://a/b@main' } }, 'hub'],
    ['pods that can reach nothing', 'hospital', { networkPolicy: { egress: [] } }, 'egress'],
    ['an Orthanc that anyone may send to', 'gateway', { orthanc: { ingressFrom: [] } }, 'ingressFrom'],
    ['a hub that is out of reach', 'evaluation', { pack: { hub: `hf://a/b@${'0'.repeat(40)}` } }, 'egress'],
    ['a number that Helm would spoil', 'hospital', { settings: { oidcClientId: 12345678 } }, 'oidcClientId'],
    ['a moving image tag', 'hospital', { image: { tag: 'latest' } }, 'tag'],
  ])('refuses %s', (_, example, values, named) => {
    expect(template(example, values)).toMatchObject({ status: 1, stderr: expect.stringContaining(named) });
  });
});
