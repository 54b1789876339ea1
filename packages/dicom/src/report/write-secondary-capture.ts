import { RESEARCH_NOTICE, type Analysis, type Size } from '@hilum/core';
import type { SourceImage } from '../source-image.ts';
import { encodeFile } from './encoding.ts';
import { resultHeader, sourceReference, type WrittenResult } from './result-header.ts';
import { summaryOf } from './summary.ts';
import { reportUids } from './uids.ts';

export interface RgbPicture extends Size {
  /** Red, green and blue of each pixel, row by row. */
  pixels: Uint8Array;
}

/** The result as a picture, for viewers that show only images. */
export function writeSecondaryCapture(
  { width, height, pixels }: RgbPicture,
  analysis: Analysis,
  source: SourceImage,
  { createdAt }: { createdAt: Date },
): WrittenResult {
  if (pixels.length !== width * height * 3) {
    throw new RangeError(`A ${width} × ${height} RGB picture cannot have ${pixels.length} bytes.`);
  }
  const uids = reportUids(source, analysis).capture;
  const bytes = encodeFile({
    ...resultHeader(analysis, source, uids, createdAt),
    SOPClassUID: '1.2.840.10008.5.1.4.1.1.7',
    Modality: 'OT',
    SeriesNumber: '9002',
    SeriesDescription: 'Hilum AI overlay (research use only)',
    BodyPartExamined: 'CHEST',
    ImageType: 'DERIVED\\SECONDARY',
    ConversionType: 'WSD',
    PatientOrientation: '',
    DerivationDescription: RESEARCH_NOTICE,
    ImageComments: summaryOf(analysis),
    SourceImageSequence: [sourceReference(source)],
    SamplesPerPixel: 3,
    PhotometricInterpretation: 'RGB',
    PlanarConfiguration: 0,
    Rows: height,
    Columns: width,
    BitsAllocated: 8,
    BitsStored: 8,
    HighBit: 7,
    PixelRepresentation: 0,
    PixelData: pixels,
  });
  return { bytes, ...uids };
}
