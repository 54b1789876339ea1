import { corruptPixels } from './samples.ts';

/** The classes that Cornerstone's builds of CharLS, OpenJPEG and OpenJPH export. Only the last two reduce. */
export interface Decoder {
  getEncodedBuffer(length: number): Uint8Array;
  getDecodedBuffer(): Uint8Array | Uint8ClampedArray;
  decode(): void;
  decodeSubResolution(...levelAndLayers: number[]): void;
  delete(): void;
}

type DecoderName = 'JpegLSDecoder' | 'J2KDecoder' | 'HTJ2KDecoder';
type Instance = Record<DecoderName, new () => Decoder> & { HEAPU8: Uint8Array };
export type Instantiate = (options: Record<'print' | 'printErr', (line: string) => void>) => Promise<Instance>;

/** The libraries report some failures only by printing them, and then return whatever they had decoded. */
const COMPLAINT = /error|too long|too short|truncat|not enough/i;

/** A WebAssembly heap never shrinks, so one that an unusual image has swollen is let go. */
const MAX_KEPT_HEAP_BYTES = 192 * 2 ** 20;

/** A codec that loads on first use, and starts afresh after any failure, which may have left its heap damaged. */
export class WasmCodec {
  private instance: Promise<Instance> | undefined;
  private complaint: string | undefined;

  constructor(
    private readonly name: DecoderName,
    private readonly load: () => Promise<{ default: Instantiate }>,
  ) {}

  async decode(stream: Uint8Array, expectedBytes: number, run: (decoder: Decoder) => void): Promise<Uint8Array> {
    const loading = (this.instance ??= this.instantiate());
    const instance = await loading;
    // Another decode may have failed on this instance during the wait.
    if (this.instance !== loading) return this.decode(stream, expectedBytes, run);
    try {
      const bytes = this.decodeOn(instance, stream, run);
      if (this.complaint !== undefined) throw new Error(this.complaint);
      if (bytes.length !== expectedBytes) throw new Error(`${bytes.length} bytes in place of ${expectedBytes}`);
      if (instance.HEAPU8.length > MAX_KEPT_HEAP_BYTES) this.instance = undefined;
      return bytes;
    } catch (cause) {
      this.instance = undefined;
      throw corruptPixels('its codestream cannot be decoded', { cause });
    }
  }

  private decodeOn(instance: Instance, stream: Uint8Array, run: (decoder: Decoder) => void): Uint8Array {
    this.complaint = undefined;
    const decoder = new instance[this.name]();
    decoder.getEncodedBuffer(stream.length).set(stream);
    run(decoder);
    const decoded = decoder.getDecodedBuffer();
    const onHeap = decoded.buffer === instance.HEAPU8.buffer;
    const bytes = onHeap ? new Uint8Array(decoded) : new Uint8Array(decoded.buffer, decoded.byteOffset, decoded.length);
    decoder.delete();
    return bytes;
  }

  private async instantiate(): Promise<Instance> {
    const print = (line: string): void => {
      if (COMPLAINT.test(line)) this.complaint ??= line;
    };
    return (await this.load()).default({ print, printErr: print });
  }
}
