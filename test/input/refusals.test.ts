import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal, refused } from '@hilum/core';
import { decodeGrey, LIMITS, readDicom, selectImage } from '@hilum/dicom';
import fc from 'fast-check';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { analysed, failing, greatestDifference, greyOf, SAMPLE, script } from './support.ts';

/** The picture, or the refusal. Any other error fails the test. */
async function outcomeOf(bytes) {
  try {
    const file = readDicom(bytes);
    selectImage(file.tags);
    return await decodeGrey(file);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

describeWith(['python', 'dcmconv', 'gdcmconv', 'ojph_compress'], 'files that cannot be analysed', () => {
  const folder = scratchFolder();
  let expected;
  let good;

  beforeAll(async () => {
    expected = script('refusals.py', SAMPLE, folder);
    good = [];
    for (const name of readdirSync(join(folder, 'good'))) {
      const path = join(folder, 'good', name);
      good.push({ name, bytes: readFileSync(path), pixels: (await greyOf(path)).pixels });
    }
  });

  test('each gets its own reason, and the good files among them are analysed', () => {
    const { results, status } = analysed(folder);
    const outcomes = Object.fromEntries(Object.keys(expected).map((name) => [name, results[name]?.reason]));
    expect(failing(outcomes, (reason, name) => expected[name].includes(reason?.code))).toEqual({});
    expect(good.map(({ name }) => results[name.replace('.dcm', '')].status)).toEqual(good.map(() => 'analysed'));
    expect(status).toBe(1);
  });

  test('a file over the limit on bytes is refused unread', () => {
    expect(() => readDicom(new Uint8Array(LIMITS.bytes + 1))).toThrow(expect.objectContaining({ code: 'over-limit' }));
  });

  test('a damaged file spoils no other decode, even one that is under way', async () => {
    const damaged = Object.keys(expected).filter((name) => /^(corrupt-pixels|truncated)/.test(name));
    const failures = damaged.map((name) => outcomeOf(readFileSync(join(folder, `${name}.dcm`))));
    const images = await Promise.all(good.map(({ bytes }) => outcomeOf(bytes)));
    await Promise.all(failures);
    expect(images.map(({ pixels }, index) => greatestDifference(pixels, good[index].pixels))).toEqual(
      good.map(() => 0),
    );
  });

  test('a file reads alike wherever it lies in a larger buffer', async () => {
    for (const { bytes, pixels } of good) {
      const shifted = Buffer.concat([Buffer.from('odd'), bytes, Buffer.from('tail')]).subarray(3, -4);
      expect(greatestDifference((await outcomeOf(shifted)).pixels, pixels)).toBe(0);
    }
  });

  test('a file cut anywhere gives no picture, and fails unless only whole elements are gone', async () => {
    const cuts = fc.oneof(fc.nat(2500), fc.nat(200_000), fc.integer({ min: -40, max: -2 }));
    await fc.assert(
      fc.asyncProperty(fc.nat(good.length - 1), cuts, async (index, cut) => {
        const { bytes } = good[index];
        const outcome = await outcomeOf(bytes.subarray(0, cut % (bytes.length - 2)));
        expect(outcome).toBeInstanceOf(Refusal);
        if (outcome.code !== 'no-pixels') expect(refused(outcome).status).toBe('failed');
      }),
      { seed: 5, numRuns: 1500 },
    );
  });

  test('a changed byte in lossless JPEG is refused, or spoils no more than a few rows', async () => {
    const { bytes, pixels } = good.find(({ name }) => name === 'jpeg-lossless.dcm');
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 3000, max: bytes.length - 100 }), fc.nat(255), async (place, byte) => {
        const outcome = await outcomeOf(Buffer.from(bytes).fill(byte, place, place + 1));
        if (outcome instanceof Refusal) return;
        expect(outcome.pixels.filter((grey, index) => grey !== pixels[index]).length).toBeLessThan(3 * outcome.width);
      }),
      { seed: 5, numRuns: 60 },
    );
  });

  test('any damage ends in a refusal or a sound image, and the next decode is right', async () => {
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0xff, 0xfe, 0x80));
    const place = fc.nat(200_000);
    const nearPixels = fc.integer({ min: -250, max: 250 });
    const change = fc.record({ byte, place, nearPixels: fc.option(nearPixels, { freq: 4 }), inHeader: fc.boolean() });
    await fc.assert(
      fc.asyncProperty(
        fc.nat(good.length - 1),
        fc.array(change, { minLength: 1, maxLength: 4 }),
        async (index, changes) => {
          const bytes = Buffer.from(good[index].bytes);
          const start = Math.max(400, bytes.indexOf('e07f1000', 0, 'hex'));
          for (const { byte, place, nearPixels, inHeader } of changes) {
            bytes[nearPixels === null ? place % (inHeader ? start : bytes.length) : start + nearPixels] = byte;
          }
          const outcome = await outcomeOf(bytes);
          if (outcome instanceof Refusal) return;
          expect(outcome.pixels.length).toBe(outcome.width * outcome.height);
          expect(outcome.pixels.every((grey) => grey >= 0 && grey <= 1)).toBe(true);
        },
      ),
      { seed: 5, numRuns: Number(process.env.HILUM_FUZZ_RUNS ?? 600) },
    );
    for (const { bytes, pixels } of good) expect(greatestDifference((await outcomeOf(bytes)).pixels, pixels)).toBe(0);
  });
});
