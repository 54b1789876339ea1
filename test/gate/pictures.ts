import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeGrey, readDicom } from '@hilum/dicom';
import sharp from 'sharp';
import { hilum, jsonLines } from '../support/outside.ts';

/** A DICOM file's picture as a PNG, which has no tags to tell what it shows. */
export async function untagged(path) {
  const { pixels, width, height } = await decodeGrey(readDicom(readFileSync(path)));
  const grey = Uint8Array.from(pixels, (value) => Math.round(255 * value));
  return sharp(grey, { raw: { width, height, channels: 1 } })
    .png()
    .toBuffer();
}

/** Results by name, for pictures by name. */
export async function analysePictures(folder, pictures) {
  const paths = [];
  for (const [name, picture] of Object.entries(pictures)) {
    paths.push(join(folder, `${name}.png`));
    writeFileSync(paths.at(-1), await picture.png({ compressionLevel: 1 }).toBuffer());
  }
  const results = jsonLines(hilum('analyze', '--json', '--threads', '1', ...paths).stdout);
  expect(results).toHaveLength(paths.length);
  return Object.fromEntries(results.map((result) => [basename(result.file, '.png'), result]));
}

export const outcomeOf = ({ status, reason }) => reason?.code ?? status;
