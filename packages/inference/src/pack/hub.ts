import { createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { filesOf, messageOf, UsageError } from '@hilum/core';
import { MANIFEST_FILE, readManifest, verifiedFiles } from './pack.ts';

const LOCATION = /^hf:\/\/(\w[\w.-]*\/\w[\w.-]*)@([0-9a-f]{40})$/;
const DEADLINE_MS = 10 * 60_000;

async function download(repository: string, commit: string, file: string, folder: string): Promise<void> {
  const { HF_ENDPOINT, HF_TOKEN } = process.env;
  const hub = (HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  try {
    const response = await fetch(`${hub}/${repository}/resolve/${commit}/${file}`, {
      headers: HF_TOKEN ? { authorization: `Bearer ${HF_TOKEN}` } : {},
      signal: AbortSignal.timeout(DEADLINE_MS),
    });
    // The hub gives one answer for a private repository and for one that does not exist.
    if ([401, 403, 404].includes(response.status)) {
      throw new Error(
        `the hub answered ${response.status}. Check the name and the commit, and that HF_TOKEN may read it.`,
      );
    }
    if (!response.ok || !response.body) throw new Error(`the hub answered ${response.status}`);
    await pipeline(response.body, createWriteStream(join(folder, file)));
  } catch (error) {
    throw new UsageError(`Could not download ${file} of ${repository}: ${messageOf((error as Error).cause ?? error)}`);
  }
}

/** Gives the folder of a pack from the Hugging Face hub. It enters the cache only when whole and verified. */
export async function downloadPack(location: string): Promise<string> {
  const [, repository, commit] = LOCATION.exec(location) ?? [];
  if (!repository || !commit) {
    throw new UsageError(
      'Name a hub pack as hf://OWNER/NAME@COMMIT, with all 40 digits: a branch or a tag can change.',
    );
  }
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hilum/packs', repository, commit);
  if (existsSync(folder)) return folder;

  await mkdir(dirname(folder), { recursive: true });
  const partial = await mkdtemp(`${folder}.partial-`);
  try {
    await download(repository, commit, MANIFEST_FILE, partial);
    const manifest = await readManifest(partial);
    for (const file of filesOf(manifest)) await download(repository, commit, file, partial);
    await verifiedFiles(partial, manifest);
    await rename(partial, folder);
  } catch (error) {
    // Another process may have finished the same download first.
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return folder;
}
