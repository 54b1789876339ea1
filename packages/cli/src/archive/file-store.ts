import type { InstanceRef } from '@hilum/dicom';
import { createHash } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

async function flushFolder(path: string): Promise<void> {
  // Windows cannot flush a folder.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

/** Files as they were received, named by a hash of their UIDs, so that no UID ever becomes part of a path. */
export class FileStore {
  constructor(private readonly folder: string) {}

  read(instance: InstanceRef): Promise<Buffer> {
    return readFile(this.#pathOf(instance));
  }

  /** Once this resolves the file survives a power cut, and at no time is part of it there under its name. */
  async write(instance: InstanceRef, bytes: Uint8Array): Promise<void> {
    const path = this.#pathOf(instance);
    if (await mkdir(dirname(path), { recursive: true, mode: 0o700 })) await flushFolder(this.folder);
    const unfinished = `${path}.part`;
    try {
      const file = await open(unfinished, 'w', 0o600);
      await file
        .writeFile(bytes)
        .then(() => file.sync())
        .finally(() => file.close());
      await rename(unfinished, path);
    } catch (error) {
      await rm(unfinished, { force: true });
      throw error;
    }
    await flushFolder(dirname(path));
  }

  remove(instance: InstanceRef): Promise<void> {
    return rm(this.#pathOf(instance), { force: true });
  }

  async *all(): AsyncGenerator<Buffer> {
    for (const name of await readdir(this.folder, { recursive: true })) {
      if (name.endsWith('.dcm')) yield await readFile(join(this.folder, name));
    }
  }

  #pathOf({ studyUid, seriesUid, sopInstanceUid }: InstanceRef): string {
    const name = createHash('sha256').update([studyUid, seriesUid, sopInstanceUid].join('/')).digest('hex');
    return join(this.folder, name.slice(0, 2), `${name}.dcm`);
  }
}
