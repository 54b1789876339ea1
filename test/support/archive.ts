import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import express from 'express';
import { Archive, dicomWebHandler } from '../../packages/cli/src/archive/index.ts';
import { encodeFile } from '../../packages/dicom/src/report/encoding.ts';

/** A small valid image with the UIDs `<study>`, `<study>.1` and `<study>.1.1`, unless the attributes say otherwise. */
export function smallImage(study, attributes = {}) {
  return Buffer.from(
    encodeFile({
      SpecificCharacterSet: 'ISO_IR 192',
      SOPClassUID: '1.2.840.10008.5.1.4.1.1.1',
      StudyInstanceUID: study,
      SeriesInstanceUID: `${study}.1`,
      SOPInstanceUID: `${study}.1.1`,
      Modality: 'CR',
      PatientID: 'P',
      SamplesPerPixel: 1,
      PhotometricInterpretation: 'MONOCHROME2',
      Rows: 16,
      Columns: 16,
      BitsAllocated: 8,
      BitsStored: 8,
      HighBit: 7,
      PixelRepresentation: 0,
      PixelData: Uint8Array.from({ length: 256 }, (_, index) => index),
      ...attributes,
    }),
  );
}

/** An empty embedded archive, in a new folder under `parent`, mounted as the product mounts it. */
export async function serveArchive(parent) {
  const archive = await Archive.open(mkdtempSync(join(parent, 'archive-')));
  const faults = [];
  const app = express().use(
    '/dicom-web',
    dicomWebHandler(archive, (error) => faults.push(error)),
  );
  const server = createServer(app).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => {
    server.close().closeAllConnections();
    return archive.close();
  };
  return { archive, faults, url: `http://127.0.0.1:${server.address().port}/dicom-web`, stop };
}
