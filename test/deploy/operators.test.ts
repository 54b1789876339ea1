import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { describeWith, PYTHON, scratchFolder } from '../support/outside.ts';
import { render, succeeds } from './chart.ts';

const KEDA = 'github.com/kedacore/keda/v2@v2.17.2';
const PROMETHEUS = 'github.com/prometheus-operator/prometheus-operator@v0.85.0';
const VALIDATE = `import json, sys, jsonschema
schema, instance = json.load(open(sys.argv[1]))
jsonschema.Draft4Validator(schema).validate(instance)`;
const scratch = scratchFolder();
const saved = (name, content) => (writeFileSync(join(scratch, name), JSON.stringify(content)), join(scratch, name));

function fileOf(module, path) {
  const { Dir } = JSON.parse(execFileSync('go', ['mod', 'download', '-json', module], { cwd: tmpdir() }));
  return parse(readFileSync(join(Dir, path), 'utf8'));
}

/** An API server refuses a field that the definition lacks, and leaves `metadata` to rules of its own. */
function closed(schema) {
  if (schema.items) return { ...schema, items: closed(schema.items) };
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([name, each]) => [name, closed(each)]);
  return { ...schema, properties: Object.fromEntries(properties), additionalProperties: false };
}

describeWith(['helm', 'go', 'python'], "the chart's custom resources", () => {
  jest.setTimeout(120_000);

  test.each([
    ['ScaledObject', KEDA, 'config/crd/bases/keda.sh_scaledobjects.yaml'],
    ['TriggerAuthentication', KEDA, 'config/crd/bases/keda.sh_triggerauthentications.yaml'],
    ['ServiceMonitor', PROMETHEUS, 'example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml'],
    ['PrometheusRule', PROMETHEUS, 'example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml'],
  ])("%s fits its makers' definition", (kind, module, path) => {
    const object = render('hospital').objects.find((each) => each.kind === kind);
    const { group, versions } = fileOf(module, path).spec;
    const { schema } = versions.find(({ name }) => `${group}/${name}` === object.apiVersion);
    succeeds(PYTHON, '-c', VALIDATE, saved('case.json', [closed(schema.openAPIV3Schema), object]));
  });
});

describeWith(['helm'], 'KEDA', () => {
  test('is told the brokers and the mechanism in its own spelling', () => {
    const settings = { kafkaMechanism: 'SCRAM-SHA-256', kafkaBrokers: 'a:1; b:2,' };
    expect(render('hospital', { settings }).find('ScaledObject', 'worker').spec.triggers).toMatchObject([
      { metadata: { sasl: 'scram_sha256', tls: 'enable', bootstrapServers: 'a:1,b:2' } },
    ]);
  });
});

describeWith(['helm', 'promtool'], 'Prometheus', () => {
  test('accepts the plots', () => {
    const { panels } = JSON.parse(render('hospital').find('ConfigMap', 'dashboard').data['triage-hilum.json']);
    const rules = panels.map(({ id, targets }) => ({ record: `plot:${id}`, expr: targets[0].expr }));
    succeeds('promtool', 'check', 'rules', saved('plots.json', { groups: [{ name: 'plots', rules }] }));
  });

  test.each([
    ['HilumHasNoWorker', 'hilum_consumer_up', 'group="workers"', '1x20 0x20'],
    ['HilumCannotDeliver', 'hilum_outbox_results_oldest_seconds', 'channel="hl7"', '0x10 60+60x30'],
    ['HilumHasDeadLetters', 'hilum_messages_total', 'topic="study-arrived",outcome="dead-letter"', '_x20 1x20'],
  ])('raises %s, in the namespace, once it is due', (alert, metric, labels, values) => {
    const { metadata, spec } = render('hospital').find('PrometheusRule', 'alerts');
    const namespace = `namespace="${metadata.namespace}"`;
    const firing = `count(ALERTS{alertname="${alert}",alertstate="firing",${namespace}}) or vector(0)`;
    const at = (time, value) => ({ expr: firing, eval_time: time, exp_samples: [{ labels: '{}', value }] });
    const series = `${metric}{${namespace},service="triage-hilum-worker",${labels}}`;
    const tests = [
      { interval: '1m', input_series: [{ series, values }], promql_expr_test: [at('15m', 0), at('30m', 1)] },
    ];
    succeeds('promtool', 'test', 'rules', saved('tests.json', { rule_files: [saved('rules.json', spec)], tests }));
  });
});
