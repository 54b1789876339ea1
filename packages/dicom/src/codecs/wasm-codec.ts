import { corruptPixels } from './samples.ts';

/** A WebAssembly heap never shrinks, so one that an unusually large picture has swollen is let go. */
const MAX_KEPT_BYTES = 40 * 2 ** 20;

/** A codec that loads on first use, and starts afresh after any failure, which may have left its heap damaged. */
export class WasmCodec<Library> {
  private library: Promise<Library> | undefined;

  constructor(private readonly load: () => Promise<Library>) {}

  async decode(expectedBytes: number, run: (library: Library) => Uint8Array): Promise<Uint8Array> {
    const loading = (this.library ??= this.load());
    const library = await loading;
    // Another decode may have failed on this instance during the wait.
    if (this.library !== loading) return this.decode(expectedBytes, run);
    try {
      const bytes = run(library);
      if (bytes.length !== expectedBytes) throw new Error(`${bytes.length} bytes in place of ${expectedBytes}`);
      if (bytes.length > MAX_KEPT_BYTES) this.library = undefined;
      return bytes;
    } catch (cause) {
      this.library = undefined;
      throw corruptPixels('its codestream cannot be decoded', { cause });
    }
  }
}
