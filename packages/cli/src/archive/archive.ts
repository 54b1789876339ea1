import { Refusal } from '@hilum/core';
import type { InstanceRef } from '@hilum/dicom';
import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { Announcer, type Listener } from './announcer.ts';
import { ArchiveIndex, type Description, type StoredInstance } from './archive-index.ts';
import { descriptionOf, metadataText } from './description.ts';
import { FileStore } from './file-store.ts';

/** The file is sound, but its UIDs are taken. What is stored stays as it is. */
export class Conflict extends Refusal {
  constructor(
    readonly kind: 'instance' | 'patient',
    readonly instance: StoredInstance,
  ) {
    super(
      'archive-error',
      kind === 'instance'
        ? 'The archive already holds a different file with these UIDs. Give this one a new SOP Instance UID.'
        : "The archive holds another patient's study with this Study Instance UID. Give this study a new one.",
    );
  }
}

/** A copy that has paused can look whole: it may end between two elements, or in the zeros of space set aside for it. */
function isStartOf(stored: Buffer, bytes: Uint8Array): boolean {
  const written = stored.findLastIndex((byte) => byte !== 0) + 1;
  return bytes.length >= stored.length && stored.subarray(0, written).equals(bytes.subarray(0, written));
}

function differ(a: string, b: string): boolean {
  const [first, second] = [a, b].map((id) => id.replace(/[\s\p{Cc}]/gu, ''));
  return first !== '' && second !== '' && first !== second;
}

/** The embedded archive: a folder of files as they were received, and an index of them. */
export class Archive {
  readonly #files: FileStore;
  /** The last change to each study that is being changed. */
  readonly #changes = new Map<string, Promise<unknown>>();
  #announcer: Announcer | undefined;

  private constructor(
    readonly folder: string,
    readonly index: ArchiveIndex,
  ) {
    this.#files = new FileStore(join(folder, 'files'));
  }

  static async open(folder: string): Promise<Archive> {
    await mkdir(join(folder, 'files'), { recursive: true, mode: 0o700 });
    const archive = new Archive(await realpath(folder), new ArchiveIndex(join(folder, 'index.db')));
    if (archive.index.isNew) await archive.#indexFiles();
    return archive;
  }

  /** Resolves once the bytes are safely on disk. The same file again is harmless. Bad input is a `Refusal`. */
  async store(bytes: Uint8Array): Promise<StoredInstance> {
    const description = descriptionOf(bytes);
    await this.#inTurn(description.instance.studyUid, () => this.#add(bytes, description));
    return description.instance;
  }

  /** For an instance that `index.instances` has given. */
  read(instance: InstanceRef): Promise<Buffer> {
    return this.#files.read(instance);
  }

  /** In JSON. Its links to bulk data lack the instance's URL at their start. */
  async metadata(instance: InstanceRef): Promise<string> {
    return this.index.metadataOf(instance) ?? metadataText(await this.read(instance));
  }

  removeStudy(studyUid: string): Promise<void> {
    return this.#inTurn(studyUid, async () => {
      // Files first: were it to stop halfway, the index would still lead a second attempt to the rest.
      for (const instance of this.index.instances({ studyUid })) await this.#files.remove(instance);
      this.index.removeStudy(studyUid);
    });
  }

  /** Starts with whatever no listener has yet accepted. One that throws is told again, after a wait. */
  announceTo(listener: Listener, onError?: (error: unknown) => void): void {
    if (this.#announcer) throw new Error('The archive already has a listener.');
    this.#announcer = new Announcer(this.index, listener, onError);
  }

  async close(): Promise<void> {
    await this.#announcer?.stop();
    await Promise.allSettled(this.#changes.values());
    this.index.close();
  }

  async #add(bytes: Uint8Array, description: Description): Promise<void> {
    const { instance, values } = description;
    if (differ(this.index.patientOf(instance.studyUid) ?? '', values.PatientID))
      throw new Conflict('patient', instance);
    const stored = this.index.instances(instance).length > 0 ? await this.#readIfThere(instance) : undefined;
    if (stored?.equals(bytes)) return;
    if (stored && !isStartOf(stored, bytes)) throw new Conflict('instance', instance);
    await this.#files.write(instance, bytes);
    this.index.add(description);
    this.#announcer?.wake();
  }

  async #readIfThere(instance: InstanceRef): Promise<Buffer | undefined> {
    try {
      return await this.#files.read(instance);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  async #indexFiles(): Promise<void> {
    for await (const bytes of this.#files.all()) {
      try {
        this.index.add(descriptionOf(bytes));
      } catch (error) {
        // One file that the disk has damaged must not keep the rest shut away.
        if (!(error instanceof Refusal)) throw error;
      }
    }
    this.index.markComplete();
  }

  async #inTurn(studyUid: string, change: () => Promise<void>): Promise<void> {
    const done = (this.#changes.get(studyUid) ?? Promise.resolve()).then(change, change);
    this.#changes.set(studyUid, done);
    try {
      await done;
    } finally {
      if (this.#changes.get(studyUid) === done) this.#changes.delete(studyUid);
    }
  }
}
