import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sigmoid } from '@hilum/core';
import { Head } from '../../packages/inference/src/model/head.ts';
import { probabilitiesFrom } from '../../packages/inference/src/runtime/graph.ts';
import { openGraph } from '../../packages/inference/src/runtime/session.ts';
import { hilum, jsonLines, PYTHON, python, ROOT } from '../support/outside.ts';

export const SAMPLES = join(ROOT, 'samples');

export function train(...args) {
  return spawnSync(join(dirname(PYTHON), 'hilum-train'), args, { encoding: 'utf8' });
}

export function succeeded(run) {
  if (run.status !== 0) throw new Error(run.stderr);
  return run;
}

export function manifestOf(pack) {
  return JSON.parse(readFileSync(join(pack, 'manifest.json'), 'utf8'));
}

/** Hilum's results for a table's images, and what the Python originals make of the same images, in one order. */
export function bothReadings(pack, table, prepared, question, ...args) {
  succeeded(hilum('prepare', table, '--images', SAMPLES, '--out', prepared, '--threads', '1'));
  const { rows } = JSON.parse(readFileSync(join(prepared, 'index.json'), 'utf8'));
  const files = rows.map(({ name }) => join(SAMPLES, name));
  const lines = jsonLines(succeeded(hilum('analyze', ...files, '--json', '--pack', pack, '--threads', '1')).stdout);
  return {
    results: files.map((file) => lines.find((line) => line.file === file)),
    originals: python(join(__dirname, 'originals.py'), question, prepared, ...args),
  };
}

export function largestGap(ours, theirs) {
  const [flat, expected] = [ours.flat(), theirs.flat()];
  expect(flat).toHaveLength(expected.length);
  return Math.max(...flat.map((value, index) => Math.abs(value - expected[index])));
}

function floatsOf(bytes) {
  return new Float32Array(new Uint8Array(bytes).buffer);
}

/** What one classifier of a pack makes of embeddings given in base64, through the product's own code. */
export async function classify(pack, name, family, embeddings) {
  const { members, findings } = manifestOf(pack);
  const file = join(pack, members.find((member) => member.name === name)[family]);
  const inputs = embeddings.map((text) => floatsOf(Buffer.from(text, 'base64')));
  if (family === 'head') {
    const head = new Head(floatsOf(readFileSync(file)), findings.length);
    return inputs.map((input) => head.logits(input).map(sigmoid));
  }
  return runGraph(file, inputs, findings.length);
}

export async function runGraph(file, inputs, findings) {
  const graph = await openGraph(readFileSync(file));
  return Promise.all(inputs.map((input) => probabilitiesFrom(graph, Float32Array.from(input), findings)));
}
