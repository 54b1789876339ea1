// Wraps the synthetic chests, unchanged, as the demo studies: node scripts/make-samples.js FOLDER_OF_JPEGS
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import dcmjs from 'dcmjs';
import sharp from 'sharp';

const { DicomDict, DicomMetaDictionary } = dcmjs.data;
const COMPUTED_RADIOGRAPHY = '1.2.840.10008.5.1.4.1.1.1';
const JPEG_BASELINE = '1.2.840.10008.1.2.4.50';

/** Each patient's studies, oldest first. Three have an earlier chest to compare with. */
const PATIENTS = [
  ['no-finding-4', 'pneumothorax-1'],
  ['effusion-1', 'effusion-2'],
  ['cardiomegaly-1', 'edema-1'],
  ['cardiomegaly-2'],
  ['atelectasis-1'],
  ['mass-1'],
  ['no-finding-1'],
  ['no-finding-2'],
  ['no-finding-3'],
];

const uid = (seed) => `2.25.${BigInt(`0x${createHash('sha256').update(`hilum/${seed}`).digest('hex').slice(0, 31)}`)}`;

for (const [index, studies] of PATIENTS.entries()) {
  for (const [visit, name] of studies.entries()) {
    const jpeg = readFileSync(join(process.argv[2], `${name}.jpg`));
    const { width, height } = await sharp(jpeg).metadata();
    const number = String(index + 1).padStart(2, '0');
    const file = new DicomDict(
      DicomMetaDictionary.denaturalizeDataset({
        FileMetaInformationVersion: new Uint8Array([0, 1]).buffer,
        MediaStorageSOPClassUID: COMPUTED_RADIOGRAPHY,
        MediaStorageSOPInstanceUID: uid(`${name}/image`),
        TransferSyntaxUID: JPEG_BASELINE,
        ImplementationClassUID: uid('samples'),
      }),
    );
    file.dict = DicomMetaDictionary.denaturalizeDataset({
      SOPClassUID: COMPUTED_RADIOGRAPHY,
      SOPInstanceUID: uid(`${name}/image`),
      StudyInstanceUID: uid(`${name}/study`),
      SeriesInstanceUID: uid(`${name}/series`),
      PatientName: `SYNTHETIC^Demo ${number}`,
      PatientID: `SYNTHETIC-${number}`,
      PatientBirthDate: '',
      PatientSex: 'O',
      StudyDate: visit === studies.length - 1 ? '20260302' : '20260112',
      StudyTime: `09${number}00`,
      StudyID: String(visit + 1),
      AccessionNumber: `DEMO${number}${visit + 1}`,
      ReferringPhysicianName: '',
      StudyDescription: 'Synthetic chest, not a real patient',
      SeriesDescription: 'Synthetic frontal chest',
      Modality: 'CR',
      Manufacturer: 'Synthetic',
      SeriesNumber: 1,
      InstanceNumber: 1,
      BodyPartExamined: 'CHEST',
      ViewPosition: 'PA',
      PatientOrientation: ['L', 'F'],
      ImageType: ['DERIVED', 'SECONDARY'],
      DerivationDescription: 'Computed from ChestX-ray14 (NIH Clinical Center); shows no one person',
      LossyImageCompression: '01',
      SamplesPerPixel: 1,
      PhotometricInterpretation: 'MONOCHROME2',
      Rows: height,
      Columns: width,
      BitsAllocated: 8,
      BitsStored: 8,
      HighBit: 7,
      PixelRepresentation: 0,
      WindowCenter: 128,
      WindowWidth: 256,
    });
    file.upsertTag('7FE00010', 'OB', [new Uint8Array(jpeg).buffer]);
    writeFileSync(`samples/studies/${name}.dcm`, Buffer.from(file.write({ fragmentMultiframe: false })));
  }
}
