import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { locate } from '@hilum/core';
import { writeReport, writeSecondaryCapture } from '@hilum/dicom';
import { smallImage } from '../../support/archive.ts';
import { exampleAnalysis } from '../../support/example-analysis.ts';
import { ROOT } from '../../support/outside.ts';

export const MARKUP = '<img src=x onerror=alert(1)>';
export const sample = (name) => readFileSync(join(ROOT, 'samples/studies', `${name}.dcm`));
export const studyPath = (studyUid) => `/read?StudyInstanceUIDs=${studyUid}`;

const SIZE = { width: 600, height: 800 };
/** Off-centre, and a different size each way, so that no wrong transform can pass for the right one. */
const FRAME = { x: 20, y: 90, width: 560, height: 630 };
const GRID = 7;
const SPOT_RADIUS = 7;

/**
 * A grey image with one white spot at the centre of a heat map's `cell`, and `report(probabilities)` for results whose
 * maps all peak there. It is labelled as a hand, so that an orchestrator adds no report of its own.
 */
export function spotImage(studyUid, { series = 1, cell = [2, 2], attributes = {} } = {}) {
  const x = FRAME.x + ((cell[0] + 0.5) * FRAME.width) / GRID;
  const y = FRAME.y + ((cell[1] + 0.5) * FRAME.height) / GRID;
  const PixelData = Uint8Array.from({ length: SIZE.width * SIZE.height }, (_, at) =>
    Math.hypot((at % SIZE.width) + 0.5 - x, Math.floor(at / SIZE.width) + 0.5 - y) < SPOT_RADIUS ? 255 : 70,
  );
  const study = {
    PatientName: 'Spot^Test',
    PatientID: studyUid,
    StudyDate: '20260301',
    StudyTime: '120000',
    ...attributes,
  };
  const seriesUid = `${studyUid}.${series}`;
  const source = {
    studyUid,
    seriesUid,
    sopInstanceUid: `${seriesUid}.1`,
    sopClassUid: '1.2.840.10008.5.1.4.1.1.1',
    attributes: study,
  };
  const image = smallImage(studyUid, {
    ...study,
    SeriesInstanceUID: seriesUid,
    SOPInstanceUID: source.sopInstanceUid,
    SeriesNumber: String(series),
    SeriesDescription: `Spot ${series}`,
    BodyPartExamined: 'HAND',
    Columns: SIZE.width,
    Rows: SIZE.height,
    WindowCenter: '128',
    WindowWidth: '256',
    PixelData,
  });

  const values = Array.from({ length: GRID * GRID }, (_, at) => (at === cell[1] * GRID + cell[0] ? 255 : 0));
  const heatMap = { columns: GRID, rows: GRID, values, frame: FRAME };
  const analysisOf = (probabilities, changes) => {
    const analysis = exampleAnalysis(probabilities);
    const findings = analysis.findings.map((finding) =>
      finding.heatMap ? { ...finding, heatMap, ...locate(heatMap) } : finding,
    );
    return { ...analysis, image: SIZE, findings, ...changes };
  };
  const createdAt = new Date('2026-03-01T12:01:00');
  const picture = { width: 64, height: 64, pixels: new Uint8Array(3 * 64 * 64).fill(200) };
  return {
    image,
    report: (probabilities, changes, options) =>
      writeReport(analysisOf(probabilities, changes), source, { createdAt, ...options }).bytes,
    capture: (probabilities) => writeSecondaryCapture(picture, analysisOf(probabilities), source, { createdAt }).bytes,
  };
}
