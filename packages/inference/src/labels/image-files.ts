import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { Refusal, UsageError } from '@hilum/core';
import { readDicom } from '@hilum/dicom';
import { readBytes } from '../input/input.ts';
import { quoted } from './sheet.ts';

function filesIn(folder: string, recursive: boolean): string[] {
  return readdirSync(folder, { recursive, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => join(entry.parentPath, entry.name));
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function filesUnder(folder: string): string[] {
  return filesIn(folder, true).sort();
}

/** ChestX-ray14 unpacks into `images_001/images` and so on. */
function filesNearTable(folder: string): string[] {
  const imageFolders = readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => /^images/i.test(basename(path)) && isFolder(path));
  return [...filesIn(folder, false), ...imageFolders.flatMap(filesUnder)];
}

function folded(name: string): string {
  return name.normalize().toLowerCase();
}

/** By name, with and without the extension. A name that several files share leads to none. */
function byBareName(files: readonly string[]): Map<string, string | undefined> {
  const index = new Map<string, string | undefined>();
  for (const file of files) {
    const { base, name } = parse(file);
    for (const key of new Set([folded(base), folded(name)])) index.set(key, index.has(key) ? undefined : file);
  }
  return index;
}

/** Archives name their files as they please, so each is opened until every UID is found. */
function byInstanceUid(files: readonly string[], wanted: ReadonlySet<string>): Map<string, string> {
  const index = new Map<string, string>();
  for (const file of files) {
    if (index.size === wanted.size) break;
    try {
      const { sopInstanceUid } = readDicom(readBytes(file)).source;
      if (wanted.has(sopInstanceUid)) index.set(sopInstanceUid, file);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return index;
}

/** The file of each name, or `undefined` where there is none. */
export function locateImages(names: readonly string[], table: string, images?: string): (string | undefined)[] {
  if (images !== undefined && !isFolder(images)) throw new UsageError(`--images: ${images} is not a folder.`);
  const root = resolve(images ?? dirname(table));
  let index: Map<string, string | undefined> | undefined;
  const files = (): string[] => (images === undefined ? filesNearTable(root) : filesUnder(root));
  const named = names.map((name) => {
    // CheXpert's paths begin with the name of the folder that holds its tables.
    const inside = name.replace(/^CheXpert[^/]*\//i, '');
    const places = [resolve(root, 'images', name), resolve(root, name), resolve(root, inside)];
    const direct = (images === undefined ? places : places.toReversed()).find((path) => existsSync(path));
    if (direct !== undefined) return direct;
    index ??= byBareName(files());
    return index.get(folded(name));
  });
  const uids = new Set(names.filter((name, i) => named[i] === undefined && /^\d+(\.\d+)+$/.test(name)));
  const byUid = uids.size > 0 ? byInstanceUid(files(), uids) : undefined;
  const paths = names.map((name, i) => named[i] ?? byUid?.get(name));
  if (paths.every((path) => path === undefined)) {
    throw new UsageError(
      `None of the images of ${basename(table)}, such as ${quoted(names[0]!)}, is in ${root} or its images folder. Name their folder with --images.`,
    );
  }
  return paths;
}
