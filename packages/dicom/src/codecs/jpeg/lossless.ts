import { corruptPixels, cutPixels, interleaved, unsupported, wholeSamples } from '../samples.ts';
import type { PixelFormat, Samples } from '../samples.ts';
import { bitsAt, closeInterval, scansOf, signedValue, type HuffmanTable, type Scan } from './scan.ts';
import type { Frame } from './segments.ts';

/** Reads one row of differences (ITU-T T.81 H.1.2.2), and returns the bit after it. */
function readDifferences(data: DataView, start: number, tables: HuffmanTable[], differences: Int32Array): number {
  let position = start;
  let component = 0;
  for (let index = 0; index < differences.length; index++) {
    const bits = bitsAt(data, position);
    const entry = tables[component]![bits >>> 16]!;
    if (++component === tables.length) component = 0;
    const length = entry & 0xff;
    const size = entry >> 8;
    if (entry === 0 || size > 16) throw corruptPixels('it holds an unknown Huffman code');
    // A size of 16 stands for one value, and has no bits of its own.
    differences[index] = size === 16 ? 32768 : signedValue(bitsAt(data, position + length), size);
    position += length + (size & 15);
  }
  return position;
}

/** T.81 table H.1. */
function predict(predictor: number, left: number, above: number, corner: number): number {
  switch (predictor) {
    case 2:
      return above;
    case 3:
      return corner;
    case 4:
      return left + above - corner;
    case 5:
      return left + ((above - corner) >> 1);
    case 6:
      return above + ((left - corner) >> 1);
    default:
      return (left + above) >> 1;
  }
}

interface Row {
  plane: Uint16Array;
  start: number;
  width: number;
  predictor: number;
  /** The prediction for its first sample. */
  first: number;
}

function reconstruct(row: Row, differences: Int32Array, offset: number, stride: number): void {
  const { plane, start, width, predictor } = row;
  let left = (row.first + differences[offset]!) & 0xffff;
  plane[start] = left;
  for (let to = start + 1, from = offset + stride; to < start + width; to++, from += stride) {
    const prediction = predictor === 1 ? left : predict(predictor, left, plane[to - width]!, plane[to - width - 1]!);
    left = (prediction + differences[from]!) & 0xffff;
    plane[to] = left;
  }
}

function decodeScan(scan: Scan, { width, height, precision }: Frame, planes: Uint16Array[]): void {
  const { predictor, pointTransform, restartInterval } = scan;
  if (predictor < 1 || predictor > 7 || pointTransform >= precision) throw corruptPixels('its predictor is unknown');
  if (restartInterval % width !== 0) throw corruptPixels('a restart interval ends within a row');
  const intervalRows = restartInterval / width || height;
  const tables = scan.components.map(({ table }) => table);
  const differences = new Int32Array(width * planes.length);
  let position = 0;
  for (let y = 0; y < height; y++) {
    position = readDifferences(scan.data, position, tables, differences);
    if (position > 8 * scan.intervalEnds.at(-1)!) throw cutPixels();
    // T.81 H.1.2.1: the first row of each interval has no row above it.
    const fresh = y % intervalRows === 0;
    const start = y * width;
    planes.forEach((plane, index) => {
      const first = fresh ? 1 << (precision - pointTransform - 1) : plane[start - width]!;
      reconstruct({ plane, start, width, predictor: fresh ? 1 : predictor, first }, differences, index, planes.length);
    });
    if ((y + 1) % intervalRows === 0 || y + 1 === height) {
      position = closeInterval(scan, Math.floor(y / intervalRows), position);
    }
  }
  if (pointTransform > 0) for (const plane of planes) plane.set(plane.map((sample) => sample << pointTransform));
}

/**
 * Not libjpeg's work, as it reads a few bytes ahead and so cannot tell where a scan ended. Damage that leaves a sample or
 * two to spare then passes without a warning, with every later row streaked.
 */
export function decodeLossless(stream: Uint8Array, frame: Frame, format: PixelFormat): Samples {
  const { width, height, channels, components } = frame;
  if (channels > 1 && components.some(({ sampling }) => sampling !== 0x11)) {
    throw unsupported('subsampled lossless JPEG');
  }
  const pixels = width * height;
  // Every sample takes a bit at least.
  if (8 * stream.length < pixels * channels) throw cutPixels();
  const data = new Uint16Array(pixels * channels);
  const waiting = components.map(({ id }, index) => ({
    id,
    plane: data.subarray(index * pixels, (index + 1) * pixels),
  }));
  for (const scan of scansOf(stream)) {
    const planes = scan.components.map(({ id }) => {
      const index = waiting.findIndex((component) => component.id === id);
      if (index < 0) throw corruptPixels('a scan names an unknown component');
      return waiting.splice(index, 1)[0]!.plane;
    });
    decodeScan(scan, frame, planes);
    if (waiting.length === 0) break;
  }
  return wholeSamples(channels === 3 ? interleaved(data) : data, format, frame.precision);
}
