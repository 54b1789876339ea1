import { WasmCodec } from './wasm-codec.ts';

/** The classes that Cornerstone's builds of CharLS, OpenJPEG and OpenJPH export. Only the last two reduce. */
interface Decoder {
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

export function cornerstoneCodec(
  name: DecoderName,
  load: () => Promise<{ default: Instantiate }>,
): (stream: Uint8Array, expectedBytes: number, run: (decoder: Decoder) => void) => Promise<Uint8Array> {
  const codec = new WasmCodec(async () => {
    const complaints: string[] = [];
    const print = (line: string): void => {
      if (COMPLAINT.test(line)) complaints.push(line);
    };
    return { instance: await (await load()).default({ print, printErr: print }), complaints };
  });
  return (stream, expectedBytes, run) =>
    codec.decode(expectedBytes, ({ instance, complaints }) => {
      const decoder = new instance[name]();
      decoder.getEncodedBuffer(stream.length).set(stream);
      run(decoder);
      if (complaints.length > 0) throw new Error(complaints[0]);
      const output = decoder.getDecodedBuffer();
      const view = new Uint8Array(output.buffer, output.byteOffset, output.length);
      const bytes = output.buffer === instance.HEAPU8.buffer ? view.slice() : view;
      decoder.delete();
      return bytes;
    });
}
