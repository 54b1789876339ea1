import fc from 'fast-check';
import { DICTIONARY } from '../file/dictionary.ts';
import { readDicom } from '../file/read-dicom.ts';
import { decodeGrey } from './decode-grey.ts';
import { reduceSamples } from './reduce.ts';

const SIDE = 64;

/** A bare data set in implicit VR. A string is written as text, and anything else as 16-bit words. */
function fileOf(attributes, grey = (x, y) => 1000 + 30 * x + y) {
  const PixelData = Array.from({ length: SIDE * SIDE }, (_, index) => grey(index % SIDE, Math.floor(index / SIDE)));
  const all = {
    Modality: 'CR',
    Rows: SIDE,
    Columns: SIDE,
    BitsAllocated: 16,
    BitsStored: 12,
    PixelData,
    ...attributes,
  };
  const elements = Object.entries(all).map(([keyword, value]) => [DICTIONARY[keyword][0], value]);
  const parts = elements
    .sort(([a], [b]) => a - b)
    .flatMap(([tag, value]) => {
      const body = Buffer.from(typeof value === 'string' ? value : Uint16Array.from([value].flat()).buffer);
      return [Buffer.from(Uint16Array.of(tag >>> 16, tag, body.length, 0).buffer), body];
    });
  return readDicom(Buffer.concat(parts));
}

const at = ({ pixels, width, frame }, x, y) => pixels[(y - frame.y) * width + x - frame.x];
const WINDOW = { WindowCenter: '2000', WindowWidth: '2001' };

// The sample at (20, 10) is 1610.
test.each([
  ['LINEAR', (1610 - 1999.5) / 2000 + 0.5],
  ['LINEAR_EXACT', (1610 - 2000) / 2001 + 0.5],
  ['SIGMOID', 1 / (1 + Math.exp((-4 * (1610 - 2000)) / 2001))],
])('a %s window follows its formula, and inversion comes after it', async (VOILUTFunction, grey) => {
  expect(at(await decodeGrey(fileOf({ ...WINDOW, VOILUTFunction })), 20, 10)).toBeCloseTo(grey, 6);
  const negative = fileOf({ ...WINDOW, VOILUTFunction, PhotometricInterpretation: 'MONOCHROME1' });
  expect(at(await decodeGrey(negative), 20, 10)).toBeCloseTo(1 - grey, 6);
});

test('a decimal comma is read as a point', async () => {
  const image = await decodeGrey(fileOf({ WindowCenter: '2000,5', WindowWidth: '2001,0' }));
  expect(at(image, 20, 10)).toBeCloseTo((1610 - 2000) / 2000 + 0.5, 6);
});

test('padding is black in either polarity, and has no say in the range', async () => {
  const corner = (x, y) => (x + y < 20 ? 0 : 1000 + x + y);
  const image = await decodeGrey(fileOf({ PixelPaddingValue: 0, PhotometricInterpretation: 'MONOCHROME1' }, corner));
  expect([at(image, 3, 3), at(image, 10, 10), at(image, 63, 63)]).toEqual([0, 1, 0]);
});

test('a padding value that only the anatomy holds is left as anatomy', async () => {
  const image = await decodeGrey(fileOf({ ...WINDOW, PixelPaddingValue: 1610 }));
  expect(at(image, 20, 10)).toBeCloseTo(0.30525, 6);
});

test('so is one that the picture fades into at its edge', async () => {
  const saturating = (x, y) => Math.min(3000, 1000 + 32 * x + 6 * y);
  const image = await decodeGrey(fileOf({ ...WINDOW, PixelPaddingValue: 3000 }, saturating));
  expect(at(image, 60, 60)).toBeCloseTo(1, 3);
});

test.each([
  ['level', () => 50],
  ['slanted', (x) => 50 - x / 20],
  ['round', (x) => 10 + Math.sqrt(40 ** 2 - (x - 32) ** 2)],
])('a %s black border is not taken for lost rows', async (_, bottom) => {
  const image = await decodeGrey(fileOf(WINDOW, (x, y) => (y > bottom(x) ? 0 : 1000 + 30 * x + y)));
  expect(at(image, 20, 10)).toBeCloseTo(0.30525, 6);
});

test('shutters are combined, cropped to, and black', async () => {
  const image = await decodeGrey(
    fileOf({
      ...WINDOW,
      ShutterShape: 'CIRCULAR\\POLYGONAL',
      CenterOfCircularShutter: '31\\36',
      RadiusOfCircularShutter: '20',
      VerticesOfThePolygonalShutter: '1\\1\\1\\64\\64\\64\\64\\40',
    }),
  );
  expect(image.frame).toEqual({ x: 15, y: 10, width: 41, height: 41 });
  const open = [35, 30, 54, 30, 54, 12, 20, 40].flatMap((x, i, all) => (i % 2 ? [] : at(image, x, all[i + 1]) > 0));
  expect(open).toEqual([true, true, false, false]);
});

test('missing and unusable UIDs are replaced, alike each time and unlike any other file’s', () => {
  const [a, again, b] = ['A', 'A', 'B'].map(
    (PatientID) => fileOf({ PatientID, StudyInstanceUID: '../unknown', SeriesInstanceUID: '1.02.3\0' }).source,
  );
  expect(a).toEqual(again);
  expect(a.seriesUid).toBe('1.02.3');
  const made = [a.studyUid, a.sopInstanceUid, b.studyUid, b.sopInstanceUid];
  expect(new Set(made).size).toBe(4);
  for (const uid of made) expect(uid).toMatch(/^2\.25\.\d+$/);
});

test('each reduced pixel is the mean of the source pixels that its frame gives it', () => {
  const side = fc.integer({ min: 1, max: 70 });
  fc.assert(
    fc.property(side, side, side, fc.constantFrom(Uint8Array, Uint16Array), (width, height, minSide, Type) => {
      const data = Type.from({ length: width * height }, (_, index) => index * 7919);
      const image = reduceSamples(data, { width, height }, { minSide });
      const short = Math.min(image.width, image.height);
      expect(short).toBeGreaterThanOrEqual(Math.min(minSide, width, height));
      expect(short).toBeLessThan(2 * minSide);
      const factor = image.frame.width / image.width;
      const [left, top] = [image.frame.x + image.frame.width - factor, image.frame.y + image.frame.height - factor];
      let sum = 0;
      for (let y = top; y < top + factor; y++) for (let x = left; x < left + factor; x++) sum += data[y * width + x];
      expect(image.pixels.at(-1)).toBeCloseTo(sum / factor ** 2 / (256 ** Type.BYTES_PER_ELEMENT - 1), 5);
    }),
    { seed: 5 },
  );
});
