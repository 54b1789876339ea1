import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, Refusal, UsageError } from '@hilum/core';
import { MANUFACTURER } from '@hilum/dicom';

/** DICOM files are often named by a UID, whose last number is no extension. */
export const IMAGE_EXTENSION = /\.(dcm|dicom|dic|ima|png|jpe?g)$/i;

/** Each of Hilum's reports and overlays names its maker. */
function isForeign(path: string): boolean {
  try {
    return statSync(path).isFile() && !readFileSync(path).includes(MANUFACTURER);
  } catch {
    return false;
  }
}

/** Where a run's reports and overlays go, laid out as its inputs are. */
export class OutFolder {
  private readonly taken = new Map<string, number>();

  constructor(private readonly folder: string) {
    try {
      mkdirSync(folder, { recursive: true });
      accessSync(folder, constants.W_OK);
    } catch (error) {
      throw new UsageError(`Cannot write to ${folder}: ${messageOf(error)}`);
    }
  }

  /** Writes one input's files, by their endings, and gives each one's path. */
  writerFor(relativePath: string): (ending: string, bytes: Uint8Array) => string {
    const stem = this.claim(relativePath);
    return (ending, bytes) => {
      const path = stem + ending;
      // Among the inputs, a name such as `a.sr.dcm` may well be a radiologist's report.
      if (isForeign(path)) {
        throw new Refusal('write-error', 'The result would replace a file that Hilum did not write.');
      }
      return this.write(path, bytes);
    };
  }

  /** A path, less its extension, that no other input of the run has, even where letter case counts for nothing. */
  private claim(relativePath: string): string {
    const base = relativePath.replace(IMAGE_EXTENSION, '');
    let stem = base;
    let count = this.taken.get(base.toLowerCase()) ?? 1;
    while (this.taken.has(stem.toLowerCase())) stem = `${base}-${++count}`;
    this.taken.set(base.toLowerCase(), count).set(stem.toLowerCase(), stem === base ? count : 1);
    return join(this.folder, stem);
  }

  /** The file appears whole or not at all. */
  write(path: string, bytes: Uint8Array): string {
    const partial = join(dirname(path), `.hilum-${process.pid}.partial`);
    try {
      mkdirSync(dirname(path), { recursive: true });
      try {
        writeFileSync(partial, bytes);
        renameSync(partial, path);
      } finally {
        rmSync(partial, { force: true });
      }
    } catch (error) {
      throw new Refusal('write-error', `The result could not be written: ${messageOf(error)}`);
    }
    return path;
  }
}
