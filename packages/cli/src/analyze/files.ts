import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { refused } from '@hilum/core';
import type { Job } from './job.ts';
import { IMAGE_EXTENSION } from './out-folder.ts';

interface FoundFile {
  path: string;
  /** From the folder that was named, or the file's own name. */
  relativePath: string;
  inFolder: boolean;
}

export const OVERLAY_SUFFIX = '.overlay.png';

/** The names in a folder, or nothing for any other path. One that cannot be listed then fails as a file does. */
function namesIn(path: string): string[] | undefined {
  try {
    return statSync(path).isDirectory() ? readdirSync(path).sort() : undefined;
  } catch {
    return undefined;
  }
}

function* walk(folder: string, names: string[], prefix: string, visited: Set<string>): Generator<FoundFile> {
  const real = realpathSync(folder);
  if (visited.has(real)) return;
  visited.add(real);
  for (const name of names) {
    if (name.startsWith('.') || name.endsWith(OVERLAY_SUFFIX)) continue;
    const path = join(folder, name);
    const inner = namesIn(path);
    if (inner) yield* walk(path, inner, join(prefix, name), visited);
    else yield { path, relativePath: join(prefix, name), inFolder: true };
  }
}

function fileJob({ path, relativePath, inFolder }: FoundFile): Job {
  const isBystander = inFolder && /\.[a-z]\w{1,4}$/i.test(path) && !IMAGE_EXTENSION.test(path);
  return {
    file: path,
    relativePath,
    run: async (pool, products) => {
      const outcome = await pool.analyse(path, products);
      // The notes and tables that lie among a folder's images are no failure.
      return isBystander &&
        outcome.status === 'failed' &&
        ['unknown-format', 'empty-file'].includes(outcome.reason.code)
        ? refused({ code: 'not-an-image', message: 'This is not a DICOM, PNG or JPEG file.' })
        : outcome;
    },
  };
}

/** The file itself, or every file under a folder but for hidden ones and Hilum's overlays. Links are followed. */
export function fileJobs(path: string): Job[] {
  const names = namesIn(path);
  const files = names
    ? [...walk(path, names, '', new Set())]
    : [{ path, relativePath: basename(path), inFolder: false }];
  return files.map(fileJob);
}
