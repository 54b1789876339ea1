import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { ROOT } from '../support/outside.ts';

export const CHART = join(ROOT, 'deploy/helm');

/** Runs `helm template` on an example, with further values on top. */
export function template(example, values = {}) {
  const args = ['template', 'triage', CHART, '-f', join(CHART, `examples/${example}.yaml`), '-f', '-'];
  return spawnSync('helm', args, { input: JSON.stringify(values), encoding: 'utf8' });
}

export function render(example, values) {
  const { status, stdout, stderr } = template(example, values);
  if (status !== 0) throw new Error(stderr);
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  const find = (kind, component) =>
    objects.find((object) => object.kind === kind && object.metadata.name === `triage-hilum-${component}`);
  return { text: stdout, objects, find, pods: objects.flatMap(({ spec }) => spec?.template?.spec ?? []) };
}

/** A container's variables as the kubelet would set them, with `secrets` by their keys. */
export function environmentOf({ env }, secrets) {
  return Object.fromEntries(
    env.map(({ name, value, valueFrom }) => [
      name,
      value?.replaceAll('$$', '$') ?? secrets[valueFrom.secretKeyRef.key],
    ]),
  );
}

export const containerOf = ({ spec }) => spec.template.spec.containers[0];

export function succeeds(program, ...args) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  expect(status === 0 ? '' : `${status}: ${stdout}${stderr}`).toBe('');
}
