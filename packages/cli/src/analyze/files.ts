import { isUtf8 } from 'node:buffer';
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { refused } from '@hilum/core';
import { readBytes } from '@hilum/inference';
import type { Job } from './job.ts';
import { IMAGE_EXTENSION } from './out-folder.ts';

interface FoundFile {
  /** As bytes, since an old share or archive holds names that are not UTF-8. */
  path: Buffer;
  /** From the folder that was named, or the file's own name. */
  relativePath: string;
  inFolder: boolean;
}

export const OVERLAY_SUFFIX = '.overlay.png';

/** The names in a folder, or nothing for any other path. One that cannot be listed then fails as a file does. */
function namesIn(path: Buffer): Buffer[] | undefined {
  try {
    return statSync(path).isDirectory() ? readdirSync(path, 'buffer').sort((a, b) => a.compare(b)) : undefined;
  } catch {
    return undefined;
  }
}

function* walk(folder: Buffer, names: Buffer[], prefix: string, visited: Set<string>): Generator<FoundFile> {
  const real = realpathSync.native(folder, 'latin1');
  if (visited.has(real)) return;
  visited.add(real);
  for (const bytes of names) {
    const name = bytes.toString();
    if (name.startsWith('.') || name.endsWith(OVERLAY_SUFFIX)) continue;
    const path = Buffer.from(join(folder.toString('latin1'), bytes.toString('latin1')), 'latin1');
    const inner = namesIn(path);
    if (inner) yield* walk(path, inner, join(prefix, name), visited);
    else yield { path, relativePath: join(prefix, name), inFolder: true };
  }
}

function fileJob({ path, relativePath, inFolder }: FoundFile): Job {
  const file = path.toString();
  const isBystander = inFolder && /\.[a-z]\w{1,4}$/i.test(file) && !IMAGE_EXTENSION.test(file);
  return {
    file,
    relativePath,
    run: async (pool, products) => {
      const outcome = await pool.analyse(isUtf8(path) ? file : readBytes(path), products);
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
export function fileJobs(named: string): Job[] {
  const path = Buffer.from(named);
  const names = namesIn(path);
  const files = names
    ? [...walk(path, names, '', new Set())]
    : [{ path, relativePath: basename(named), inFolder: false }];
  return files.map(fileJob);
}
