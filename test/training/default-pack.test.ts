import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FAMILIES } from '@hilum/core';
import { describeWith, ROOT, scratchFolder, SHARED } from '../support/outside.ts';
import { bothReadings, classify, largestGap, manifestOf, SAMPLES } from './trainer.ts';

const PACK = join(ROOT, 'models/default');

// What `originals.py members` printed for the build that made the pack. A new pack needs a new one.
const originals = JSON.parse(readFileSync(join(__dirname, 'default-pack-originals.json'), 'utf8'));

test('the default pack is under 40 MB, with three families on each of two or more CNNs', () => {
  const { members, findings, gate, familiarity } = manifestOf(PACK);
  expect(readdirSync(PACK).reduce((sum, file) => sum + statSync(join(PACK, file)).size, 0)).toBeLessThan(40e6);
  expect(members.filter((member) => FAMILIES.every((family) => member[family])).length).toBeGreaterThanOrEqual(2);
  expect(findings).toHaveLength(14);
  expect([gate, familiarity]).not.toContain(undefined);
});

test.each(FAMILIES)("the default pack's %s agrees with its Python original at split values", async (family) => {
  for (const { name } of manifestOf(PACK).members) {
    const { probes, probed } = originals.members[name];
    expect(largestGap(await classify(PACK, name, family, probes), probed[family])).toBeLessThan(1e-5);
  }
});

describeWith(['shared', 'python'], "the default pack's CNNs", () => {
  const folder = scratchFolder();

  test('agree with their checkpoints in PyTorch, from the file to the head', () => {
    const sources = ['mobilenetv3_large_100.safetensors@mirrored', 'efficientnet_b0.safetensors'];
    const checkpoints = sources.map((source) => join(SHARED, 'backbones', source));
    const { results, originals: cnns } = bothReadings(
      PACK,
      join(SAMPLES, 'labels.csv'),
      folder,
      'cnns',
      ...checkpoints,
    );
    for (const { name } of manifestOf(PACK).members) {
      const ours = results.map(({ findings }) => findings.map(({ members }) => members[`${name}/head`]));
      const theirs = results.map(({ findings }, image) => findings.map((finding) => cnns[name][finding.name][image]));
      expect(largestGap(ours, theirs)).toBeLessThan(1e-4);
    }
  });
});
