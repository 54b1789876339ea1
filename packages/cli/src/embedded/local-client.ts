import { DicomWebClient, DicomWebError, ownedMemory, type DicomWebOptions, type InstanceRef } from '@hilum/dicom';
import type { Archive } from '../archive/index.ts';

/** Reads files straight from the embedded archive: fetching a large chest over loopback costs more than analysing it. */
export class LocalClient extends DicomWebClient {
  constructor(
    options: DicomWebOptions,
    private readonly archive: Archive,
  ) {
    super(options);
  }

  override async retrieve(instance: InstanceRef): Promise<Uint8Array> {
    if (this.archive.index.instances(instance).length === 0) {
      throw new DicomWebError('The archive has no such instance.', { status: 404 });
    }
    try {
      const bytes = await this.archive.read(instance);
      // The caller may hand the memory to another thread, so it must not be part of Node's shared pool.
      const [owned] = ownedMemory([bytes]);
      return owned ? new Uint8Array(owned) : new Uint8Array(bytes);
    } catch (cause) {
      const { code = '' } = cause as NodeJS.ErrnoException;
      const details = code === 'ENOENT' ? { status: 404 } : { transient: true };
      throw new DicomWebError(`The archive cannot read the file (${code}).`, { ...details, cause });
    }
  }
}
