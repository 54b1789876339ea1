import { decodeSamples } from '../codecs/decode-samples.ts';
import { corruptPixels, cutPixels, sampleArray, unsupported } from '../codecs/samples.ts';
import { viewOf, type DataElement } from '../file/element-reader.ts';
import type { DicomFile } from '../file/read-dicom.ts';
import { pixelFormatOf } from '../image/pixel-format.ts';
import { littleEndianBytes } from './metadata.ts';

export const UNCOMPRESSED = '1.2.840.10008.1.2.1';

export interface Frame {
  bytes: Uint8Array;
  mediaType: string;
  transferSyntaxUid: string;
}

/** PS3.18 Table 8.7.3-5, by the end of the transfer syntax's UID. */
const MEDIA_TYPES: [RegExp, string][] = [
  [/\.2\.4\.(5\d|70)$/, 'image/jpeg'],
  [/\.2\.4\.8[01]$/, 'image/jls'],
  [/\.2\.4\.9[01]$/, 'image/jp2'],
  [/\.2\.4\.9[23]$/, 'image/jpx'],
  [/\.2\.4\.20[123]$/, 'image/jphc'],
  [/\.2\.5$/, 'image/dicom-rle'],
];

function uncompressed(bytes: Uint8Array): Frame {
  return { bytes, mediaType: 'application/octet-stream', transferSyntaxUid: UNCOMPRESSED };
}

export function frameCount({ dataset }: DicomFile): number {
  return dataset.elements.has('PixelData') ? Math.max(1, dataset.number('NumberOfFrames') ?? 1) : 0;
}

function nativeFrame({ dataset }: DicomFile, pixelData: DataElement, index: number): Uint8Array {
  const { width, height, channels, bitsAllocated, photometric } = pixelFormatOf(dataset);
  const halved = photometric.endsWith('422') && pixelData.value.length < 3 * width * height;
  const length = (width * height * (halved ? 2 : channels) * bitsAllocated) / 8;
  if (!Number.isInteger(index * length)) throw unsupported('frames that start within a byte');
  if ((index + 1) * length > pixelData.value.length) throw cutPixels();
  const bytes = littleEndianBytes(pixelData, bitsAllocated > 8 ? 'OW' : (pixelData.vr ?? 'OB'));
  return bytes.subarray(index * length, Math.ceil((index + 1) * length));
}

/** PS3.5 A.4: the offset table says where each frame starts, and may be empty only if that is plain without it. */
function fragmentsOfFrame([table, ...fragments]: Uint8Array[], index: number, count: number): Uint8Array[] {
  if (!table || !fragments[0]) throw cutPixels();
  if (count === 1) return fragments;
  if (count === fragments.length) return [fragments[index]!];
  if (table.length !== 4 * count) throw corruptPixels('its frames cannot be told apart');
  const first = fragments[0].byteOffset;
  const startOf = (frame: number): number =>
    frame < count ? first + viewOf(table).getUint32(4 * frame, true) : Infinity;
  return fragments.filter(({ byteOffset }) => byteOffset >= startOf(index) && byteOffset < startOf(index + 1));
}

/** A frame as the file holds it, but never big endian. `index` counts from 0 and lies below `frameCount`. */
export function storedFrame(file: DicomFile, index: number): Frame {
  const { dataset, transferSyntaxUid = '' } = file;
  const pixelData = dataset.elements.get('PixelData')!;
  if (!pixelData.fragments) return uncompressed(nativeFrame(file, pixelData, index));
  const mediaType = MEDIA_TYPES.find(([pattern]) => pattern.test(transferSyntaxUid))?.[1];
  if (!mediaType || !/^[\d.]+$/.test(transferSyntaxUid)) throw unsupported('frames in this transfer syntax');
  const bytes = Buffer.concat(fragmentsOfFrame(pixelData.fragments, index, frameCount(file)));
  return { bytes, mediaType, transferSyntaxUid };
}

/** A compressed grey frame, with the samples as the Image Pixel module describes them. */
export async function decompressedFrame({ dataset }: DicomFile, frame: Frame): Promise<Frame> {
  const format = pixelFormatOf(dataset);
  if (format.channels !== 1 || format.bitsAllocated > 16) throw unsupported('this kind of frame');
  const pixelData = { ...dataset.elements.get('PixelData')!, fragments: [new Uint8Array(), frame.bytes] };
  const { data, colour } = await decodeSamples(pixelData, frame.transferSyntaxUid, format, 1);
  if (colour !== 'grey') throw unsupported('this kind of frame');
  const samples = sampleArray(data.length, format.bitsAllocated);
  const spare = format.signed ? 31 - format.highBit : 0;
  for (let index = 0; index < data.length; index++) samples[index] = (data[index]! << spare) >> spare;
  return uncompressed(new Uint8Array(samples.buffer));
}
