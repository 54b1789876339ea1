import { dcmjs } from './dcmjs.ts';
import { readReport, UnreadableReport, type Report } from './read-report.ts';

function naturalised(bytes: Uint8Array): object {
  const { DicomMessage, DicomMetaDictionary } = dcmjs();
  try {
    // A copy, because dcmjs reads a whole ArrayBuffer and a small Buffer lies within Node's shared pool.
    return DicomMetaDictionary.naturalizeDataset(DicomMessage.readFile(new Uint8Array(bytes).buffer).dict);
  } catch (cause) {
    throw new UnreadableReport('The report is not a readable DICOM file.', { cause });
  }
}

/** `readReport` for a DICOM file. */
export function readReportBytes(bytes: Uint8Array): Report | undefined {
  return readReport(naturalised(bytes));
}
