/** Patient and study attributes that a report takes over from its source, by DICOM keyword. Nothing else is copied. */
export const COPIED_ATTRIBUTES = [
  'PatientName',
  'PatientID',
  'IssuerOfPatientID',
  'PatientBirthDate',
  'PatientSex',
  'PatientAge',
  'StudyDate',
  'StudyTime',
  'StudyID',
  'StudyDescription',
  'AccessionNumber',
  'ReferringPhysicianName',
] as const;

/** The image that a result is about. */
export interface SourceImage {
  studyUid: string;
  seriesUid: string;
  sopInstanceUid: string;
  sopClassUid: string;
  /** Decoded from the source's character set and freed of padding, but otherwise as found: they may be invalid. */
  attributes: Partial<Record<(typeof COPIED_ATTRIBUTES)[number], string>>;
}
