import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import dcmjs from 'dcmjs';
import sharp from 'sharp';

const SAMPLES = ['pneumothorax-1', 'no-finding-1', 'effusion-1', 'no-finding-2', 'cardiomegaly-1', 'no-finding-3'];
const EXPLICIT_LITTLE_ENDIAN = '1.2.840.10008.1.2.1';
const BLANK = '7'.repeat(9);
/** The start of (0028,0010). A corrupt image claims more rows than its pixel data holds. */
const ROWS = '\x28\0\x10\0US\x02\0';
export const FAMILY_NAME = 'Testpatient';

const digits = (number) => String(1e8 + number);
export const studyUidOf = (study) => `2.25.1${digits(study)}`;
export const accessionOf = (study) => `A${digits(study)}`;

/** A file whose numbers are blanks of fixed length, so that thousands can be made from it by filling them in. */
async function templateOf(name, side) {
  const bytes = readFileSync(fileURLToPath(new URL(`../../../samples/studies/${name}.dcm`, import.meta.url)));
  const file = dcmjs.data.DicomMessage.readFile(new Uint8Array(bytes).buffer);
  const grey = await sharp(Buffer.from(file.dict['7FE00010'].Value[0]))
    .resize(side, side)
    .extractChannel(0)
    .raw()
    .toBuffer();
  const set = (tag, vr, value) => file.upsertTag(tag, vr, [value]);
  file.meta['00020010'].Value = [EXPLICIT_LITTLE_ENDIAN];
  file.meta['00020003'].Value = [`2.25.3${BLANK}.77`];
  set('00080018', 'UI', `2.25.3${BLANK}.77`);
  set('0020000E', 'UI', `2.25.2${BLANK}.77`);
  set('0020000D', 'UI', `2.25.1${BLANK}`);
  set('00080050', 'SH', `A${BLANK}`);
  set('00100020', 'LO', `P${BLANK}`);
  set('00100010', 'PN', `${FAMILY_NAME}^N${BLANK}`);
  for (const tag of ['00280010', '00280011']) set(tag, 'US', side);
  for (const [tag, value] of Object.entries({ '00280100': 16, '00280101': 12, '00280102': 11 })) set(tag, 'US', value);
  set('00281050', 'DS', 2048);
  set('00281051', 'DS', 4096);
  set('7FE00010', 'OW', Uint16Array.from(grey, (value) => 16 * value).buffer);
  const written = Buffer.from(file.write());
  const pixelsAt = written.length - 2 * side * side;
  return { header: written.toString('latin1', 0, pixelsAt), pixels: written.subarray(pixelsAt) };
}

/** Gives a maker of uncompressed 12-bit chests. `kind` is `frontal`, `lateral` (by its tag) or `corrupt`. */
export async function chestMaker(side) {
  const templates = await Promise.all(SAMPLES.map((name) => templateOf(name, side)));
  return (study, image = 0, kind = 'frontal') => {
    const template = templates[(study + image) % templates.length];
    let header = template.header.replaceAll(`${BLANK}.77`, `${BLANK}.${10 + image}`).replaceAll(BLANK, digits(study));
    if (kind === 'lateral') header = header.replace('CS\x02\x00PA', 'CS\x02\x00LL');
    if (kind === 'corrupt') header = header.replace(ROWS + String.fromCharCode(side % 256, side >> 8), `${ROWS}\0\x10`);
    const bytes = Buffer.concat([Buffer.from(header, 'latin1'), template.pixels]);
    return { bytes, kind, studyUid: studyUidOf(study), sopInstanceUid: `2.25.3${digits(study)}.${10 + image}` };
  };
}
