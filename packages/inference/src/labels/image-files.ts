import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { UsageError } from '@hilum/core';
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

/** The file of each name, or `undefined` where there is none. */
export function locateImages(names: readonly string[], table: string, images?: string): (string | undefined)[] {
  if (images !== undefined && !isFolder(images)) throw new UsageError(`--images: ${images} is not a folder.`);
  const root = resolve(images ?? dirname(table));
  let index: Map<string, string | undefined> | undefined;
  const paths = names.map((name) => {
    // CheXpert's paths begin with the name of the folder that holds its tables.
    const inside = name.replace(/^CheXpert[^/]*\//i, '');
    const places = [resolve(root, 'images', name), resolve(root, name), resolve(root, inside)];
    const direct = (images === undefined ? places : places.toReversed()).find((path) => existsSync(path));
    if (direct !== undefined) return direct;
    index ??= byBareName(images === undefined ? filesNearTable(root) : filesUnder(root));
    return index.get(folded(name));
  });
  if (paths.every((path) => path === undefined)) {
    throw new UsageError(
      `None of the images of ${basename(table)}, such as ${quoted(names[0]!)}, is in ${root} or its images folder. Name their folder with --images.`,
    );
  }
  return paths;
}
