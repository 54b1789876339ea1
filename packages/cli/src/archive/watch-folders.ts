import { Refusal, refusedBy, UsageError, type Refused } from '@hilum/core';
import { LIMITS, overLimit } from '@hilum/dicom';
import { watch, type FSWatcher, type Stats } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Archive } from './archive.ts';

export interface WatchOptions {
  /** A file that was not taken in, once for each state of it. */
  onRefused: (path: string, outcome: Refused) => void;
  onImported?: (path: string) => void;
  /** Folders to stay out of, besides the archive's own. */
  ignore?: readonly string[];
  /** How long a file must lie unchanged before it is read. Half a second by default. */
  settleMs?: number;
  /** Network shares report no changes, so the folders are also looked through this often. Ten seconds by default. */
  sweepMs?: number;
}

/** Hidden files, downloads under way, and what desktops and discs add to a folder. */
const PASSED_OVER = /^\.|\.(part|partial|filepart|tmp|crdownload|download)$|^(DICOMDIR|Thumbs\.db|desktop\.ini)$/i;
/** An unreadable file may be a copy that has paused, so it is given this many times as long to settle. */
const PATIENCE = 10;
/** Looking through a large folder takes at most one part in this many of the time. */
const SWEEP_SHARE = 20;

const versionOf = ({ size, mtimeMs }: Stats): string => `${size} ${mtimeMs}`;
const statIfThere = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

/** Copies the files of some folders into the archive, as they are now and as they come. It never changes them. */
export class FolderWatch {
  /** The first look through the folders has ended. A file that was still being written follows later. */
  readonly imported: Promise<void>;
  readonly #settleMs: number;
  readonly #limit = pLimit(2);
  /** One for each folder: libraries watch each file, and so exhaust the system's allowance on a large import. */
  readonly #watchers = new Map<string, { watcher: FSWatcher; identity: string }>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #refused = new Map<string, string>();
  readonly #running = new Set<Promise<void>>();
  #closed = false;

  constructor(
    private readonly archive: Archive,
    private readonly folders: readonly string[],
    private readonly options: WatchOptions,
  ) {
    this.#settleMs = options.settleMs ?? 500;
    this.imported = this.#tracked(this.#sweep(true));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    for (const { watcher } of this.#watchers.values()) watcher.close();
    await Promise.all(this.#running);
  }

  #tracked(work: Promise<void>): Promise<void> {
    this.#running.add(work);
    return work.finally(() => this.#running.delete(work));
  }

  async #sweep(first = false): Promise<void> {
    const started = performance.now();
    const visited = new Set<string>();
    for (const folder of this.folders) await this.#visit(folder, visited);
    const wait = Math.max(this.options.sweepMs ?? 10_000, first ? 0 : SWEEP_SHARE * (performance.now() - started));
    this.#after(wait, '', () => this.#sweep());
  }

  /** Replaces whatever was due under the same key. */
  #after(waitMs: number, key: string, work: () => Promise<void>): void {
    if (this.#closed) return;
    clearTimeout(this.#timers.get(key));
    const start = (): void => {
      this.#timers.delete(key);
      void this.#tracked(work());
    };
    this.#timers.set(key, setTimeout(start, waitMs));
  }

  #visitLater(path: string, waitMs = this.#settleMs): void {
    this.#after(waitMs, path, () => this.#visit(path, new Set()));
  }

  async #visit(path: string, visited: Set<string>): Promise<void> {
    const stats = await statIfThere(path);
    if (this.#closed) return;
    try {
      if (!stats) this.#forget(path);
      else if (stats.isDirectory()) await this.#visitFolder(await realpath(path), stats, visited);
      else if (stats.isFile() && this.#isNew(path, stats)) await this.#limit(() => this.#import(path));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOENT') return;
      // Not the file's own fault, so the next sweep tries again. A system's message would repeat the path.
      this.#refuse(
        path,
        `error ${code ?? ''}`,
        code ? new Refusal('unreadable-file', `It could not be copied (${code}).`) : error,
      );
    }
  }

  #forget(path: string): void {
    this.#watchers.get(path)?.watcher.close();
    this.#watchers.delete(path);
    this.#refused.delete(path);
  }

  async #visitFolder(folder: string, stats: Stats, visited: Set<string>): Promise<void> {
    if (visited.has(folder) || folder === this.archive.folder || this.options.ignore?.includes(folder)) return;
    visited.add(folder);
    this.#watch(folder, `${stats.ino} ${stats.birthtimeMs}`);
    for (const name of (await readdir(folder)).sort()) {
      if (!this.#closed && !PASSED_OVER.test(name)) await this.#visit(join(folder, name), visited);
    }
  }

  /** Where the system refuses, the sweep still finds every file. */
  #watch(folder: string, identity: string): void {
    if (this.#closed || this.#watchers.get(folder)?.identity === identity) return;
    this.#forget(folder);
    try {
      const watcher = watch(folder, (_, name) => {
        if (name !== null && !PASSED_OVER.test(name)) this.#visitLater(join(folder, name));
      });
      this.#watchers.set(folder, {
        watcher: watcher.on('error', () => {
          this.#forget(folder);
        }),
        identity,
      });
    } catch {
      return;
    }
  }

  #isNew(path: string, stats: Stats): boolean {
    const version = versionOf(stats);
    return this.#refused.get(path) !== version && !this.archive.index.wasImported(path, version);
  }

  /** True, with a later visit arranged, for a file that changed too lately. A share's clock may run a little ahead. */
  #tooFresh(path: string, { mtimeMs }: Stats, quietMs: number): boolean {
    const age = Date.now() - mtimeMs;
    if (Math.abs(age) >= quietMs) return false;
    this.#visitLater(path, quietMs - age);
    return true;
  }

  async #import(path: string): Promise<void> {
    const stats = await stat(path);
    if (this.#closed || this.#tooFresh(path, stats, this.#settleMs)) return;
    const version = versionOf(stats);
    try {
      if (stats.size > LIMITS.bytes) throw overLimit('bytes');
      const bytes = await readFile(path);
      if (versionOf(await stat(path)) !== version) {
        this.#visitLater(path);
        return;
      }
      await this.archive.store(bytes);
      this.archive.index.markImported(path, version);
      this.#refused.delete(path);
      this.options.onImported?.(path);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!this.#tooFresh(path, stats, PATIENCE * this.#settleMs)) this.#refuse(path, version, error);
    }
  }

  #refuse(path: string, state: string, error: unknown): void {
    if (this.#closed || this.#refused.get(path) === state) return;
    this.#refused.set(path, state);
    this.options.onRefused(path, refusedBy(error));
  }
}

/** Resolves at once, while the import goes on. Close it before the archive. */
export async function watchFolders(
  archive: Archive,
  folders: readonly string[],
  options: WatchOptions,
): Promise<FolderWatch> {
  const resolved = (path: string): Promise<string> =>
    realpath(path).catch(() => {
      throw new UsageError(`There is no folder at ${path}.`);
    });
  const ignore = await Promise.all((options.ignore ?? []).map(resolved));
  return new FolderWatch(archive, await Promise.all(folders.map(resolved)), { ...options, ignore });
}
