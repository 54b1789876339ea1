import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import {
  filesOf,
  findingKey,
  manifestSchema,
  messageOf,
  UsageError,
  type Manifest,
  type TriageRule,
} from '@hilum/core';
import * as z from 'zod';
import { sha256 } from '../digest.ts';
import { installedPath } from '../installation.ts';

export interface Pack {
  folder: string;
  manifest: Manifest;
  /** SHA-256 of the manifest's content, however it is laid out. */
  digest: string;
  /** The bytes that were verified, by file name. Threads share these, so what becomes of the folder changes nothing. */
  files: ReadonlyMap<string, Uint8Array>;
}

export const MANIFEST_FILE = 'manifest.json';

async function readPackFile(folder: string, file: string): Promise<Buffer> {
  try {
    return await readFile(join(folder, file));
  } catch (error) {
    throw new UsageError(`The pack in ${folder} has no readable ${file}: ${messageOf(error)}`);
  }
}

export async function readManifest(folder: string): Promise<Manifest> {
  const text = new TextDecoder().decode(await readPackFile(folder, MANIFEST_FILE));
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? `\n${z.prettifyError(error)}` : messageOf(error);
    throw new UsageError(`${join(folder, MANIFEST_FILE)} is not a manifest that this release can read: ${cause}`);
  }
}

export async function verifiedFiles(folder: string, manifest: Manifest): Promise<Pack['files']> {
  const files = new Map<string, Uint8Array>();
  for (const file of filesOf(manifest)) {
    const bytes = await readPackFile(folder, file);
    if (sha256(bytes) !== manifest.checksums[file]) {
      throw new UsageError(`${join(folder, file)} does not match its checksum. Copy or download the pack again.`);
    }
    const shared = new Uint8Array(new SharedArrayBuffer(bytes.length));
    shared.set(bytes);
    files.set(file, shared);
  }
  return files;
}

/** A rule for a misspelt finding would never fire, and nobody would know. `source` is what the user calls the rules. */
export function checkRules({ manifest }: Pack, rules: readonly TriageRule[] | undefined, source: string): void {
  const names = manifest.findings.map(({ name }) => name);
  const stray = rules?.findIndex(({ finding }) => !names.map(findingKey).includes(findingKey(finding))) ?? -1;
  if (stray >= 0) {
    throw new UsageError(`Rule ${stray + 1} of ${source} names no finding of the pack, which has ${names.join(', ')}.`);
  }
}

/** Finds a pack, in a folder or as `hf://OWNER/NAME@COMMIT`, and verifies each of its files. */
export async function loadPack(location = installedPath('models/default')): Promise<Pack> {
  const folder = location.startsWith('hf://')
    ? await (await import('./hub.ts')).downloadPack(location)
    : resolve(location);
  const manifest = await readManifest(folder);
  return { folder, manifest, digest: sha256(JSON.stringify(manifest)), files: await verifiedFiles(folder, manifest) };
}
