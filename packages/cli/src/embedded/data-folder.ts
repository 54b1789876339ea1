import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '@hilum/core';
import Database from 'libsql';

/** Makes the folder and keeps other processes out of it. SQLite's lock ends with the process, however that ends. */
export function claimDataFolder(folder: string): { release: () => void } {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = new Database(join(folder, 'lock'));
    lock.exec('BEGIN EXCLUSIVE');
    return { release: () => void lock.close() };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const fault = code === 'SQLITE_BUSY' ? 'is in use by another "hilum serve"' : 'cannot be written';
    throw new UsageError(`The data folder ${folder} ${fault}. Choose another with --data.`);
  }
}
