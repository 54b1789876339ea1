import { corruptPixels, cutPixels, unsupported, wholeSamples, type PixelFormat, type Samples } from '../samples.ts';
import { bitsAt, closeInterval, scansOf, signedValue, type HuffmanTable } from './scan.ts';
import type { Frame } from './segments.ts';

/** ITU-T T.81 figure A.6: along each antidiagonal in turn, in alternate directions. */
const ZIGZAG = Uint8Array.from({ length: 64 }, (_, index) => index).sort((a, b) => {
  const diagonal = (a >> 3) + (a & 7);
  return diagonal - (b >> 3) - (b & 7) || (diagonal % 2 === 0 ? b - a : a - b);
});

/** T.81 A.3.3: what frequency `index >> 3` adds to position `index & 7`. */
const BASIS = Float64Array.from({ length: 64 }, (_, index) => {
  const frequency = index >> 3;
  return Math.cos(((2 * (index & 7) + 1) * frequency * Math.PI) / 16) / (frequency === 0 ? Math.sqrt(8) : 2);
});

/** Decodes blocks one after another. Most coefficients are 0, so each is transformed along its row as it is read. */
class BlockReader {
  position = 0;
  dc = 0;
  private readonly rows = new Float64Array(64);
  private usedRows = 0;

  constructor(
    private readonly data: DataView,
    private readonly dcTable: HuffmanTable,
    private readonly acTable: HuffmanTable,
    private readonly quantisation: number[],
  ) {}

  /** T.81 F.2.2. */
  read(): void {
    this.rows.fill(0);
    this.usedRows = 0;
    this.dc += this.value(this.symbol(this.dcTable) & 15);
    this.add(0, this.dc);
    for (let index = 1; index < 64; index++) {
      const symbol = this.symbol(this.acTable);
      if (symbol === 0) return;
      index += symbol >> 4;
      if (index > 63) throw corruptPixels('a JPEG block has too many coefficients');
      this.add(index, this.value(symbol & 15));
    }
  }

  write(output: Uint16Array, start: number, stride: number, width: number, height: number): void {
    const { rows, usedRows } = this;
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        let sum = 2048.5;
        for (let row = 0; row < usedRows; row++) sum += rows[8 * row + x]! * BASIS[8 * row + y]!;
        output[start + y * stride + x] = sum < 0 ? 0 : sum > 4095 ? 4095 : sum;
      }
    }
  }

  private symbol(table: HuffmanTable): number {
    const entry = table[bitsAt(this.data, this.position) >>> 16]!;
    if (entry === 0) throw corruptPixels('it holds an unknown Huffman code');
    this.position += entry & 0xff;
    return entry >> 8;
  }

  private value(size: number): number {
    const value = signedValue(bitsAt(this.data, this.position), size);
    this.position += size;
    return value;
  }

  private add(index: number, value: number): void {
    const coefficient = value * this.quantisation[index]!;
    const row = ZIGZAG[index]! >> 3;
    const basis = 8 * (ZIGZAG[index]! & 7);
    for (let x = 0; x < 8; x++) this.rows[8 * row + x]! += coefficient * BASIS[basis + x]!;
    if (row >= this.usedRows) this.usedRows = row + 1;
  }
}

/** JPEG process 4, which DICOM allows for grey images only (PS3.5 8.2.1). */
export function decodeTwelveBit(stream: Uint8Array, frame: Frame, format: PixelFormat): Samples {
  const { width, height, channels, components } = frame;
  if (channels > 1) throw unsupported('12-bit JPEG in colour');
  const columns = Math.ceil(width / 8);
  const blocks = columns * Math.ceil(height / 8);
  // Every block takes two bits at least.
  if (4 * stream.length < blocks) throw cutPixels();
  const scan = scansOf(stream).next().value;
  const quantisation = scan.quantisationTables.get(components[0]!.quantisationTable);
  if (!quantisation) throw corruptPixels('a quantisation table is missing');
  const { dc, ac } = scan.components[0]!;
  const reader = new BlockReader(scan.data, dc, ac(), quantisation);
  const interval = scan.restartInterval || blocks;
  const data = new Uint16Array(width * height);
  for (let block = 0; block < blocks; block++) {
    const x = 8 * (block % columns);
    const y = 8 * Math.floor(block / columns);
    reader.read();
    if (reader.position > 8 * scan.data.byteLength) throw cutPixels();
    reader.write(data, y * width + x, width, Math.min(8, width - x), Math.min(8, height - y));
    if ((block + 1) % interval === 0 || block + 1 === blocks) {
      reader.position = closeInterval(scan, Math.floor(block / interval), reader.position);
      reader.dc = 0;
    }
  }
  return { ...wholeSamples(data, format, 12), approximate: !format.signed };
}
