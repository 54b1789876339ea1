import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { filesOf, manifestSchema, messageOf, UsageError, type Manifest } from '@hilum/core';
import { isFolder } from '../labels/image-files.ts';
import { MANIFEST_FILE, type Pack } from '../pack/pack.ts';

/** The credits and the licence travel with the weights. */
const DOCUMENT = /^(.*\.md|licen[cs]e(\.txt)?|notice(\.txt)?)$/i;

export function checkFreeForPack(out: string): void {
  if (existsSync(out) && !(isFolder(out) && readdirSync(out).length === 0)) {
    throw new UsageError(`${out} already exists, and a pack is never overwritten. Give --out a new or empty folder.`);
  }
}

/** Copies a pack under another manifest. The folder appears whole or not at all. */
export function writePackCopy(pack: Pack, manifest: Manifest, out: string): void {
  checkFreeForPack(out);
  const text = `${JSON.stringify(manifestSchema.parse(manifest), null, 2)}\n`;
  const folder = resolve(out);
  const draft = `${folder}.draft-${process.pid}`;
  try {
    mkdirSync(dirname(folder), { recursive: true });
    mkdirSync(draft);
    const documents = readdirSync(pack.folder).filter((file) => DOCUMENT.test(file));
    for (const file of new Set([...filesOf(manifest), ...documents])) {
      copyFileSync(join(pack.folder, file), join(draft, file));
    }
    writeFileSync(join(draft, MANIFEST_FILE), text);
    renameSync(draft, folder);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft, { recursive: true });
    throw new UsageError(`Could not write the pack to ${out}: ${messageOf(error)}`);
  }
}
