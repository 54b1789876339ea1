import * as z from 'zod';
import { findingSchema } from './analysis.ts';

/** Far wider than PS3.5 9.1, since a study whose device breaks that rule must still be triaged. Never a path or a URL. */
export const uidSchema = z.string().regex(/^(?!\.+$)[^\p{Cc}\p{Cs}/\\]{1,128}$/u, 'must be a DICOM UID');
export const timeSchema = z.iso.datetime();

/** Back-filled studies wait for live ones, stay off the unread list and are not announced to the RIS. */
export const laneSchema = z.enum(['live', 'backfill']);

/** A study with any image still to come is `pending`; otherwise a failed image outweighs analysed ones. */
export const STUDY_STATES = ['pending', 'triaged', 'skipped', 'failed'] as const;
export const studyStateSchema = z.enum(STUDY_STATES);

/** As the archive gives them: `name` is a DICOM PN (Family^Given) and `birthDate` a DA (YYYYMMDD). */
export const patientSchema = z.object({
  name: z.string().optional(),
  id: z.string().optional(),
  issuer: z.string().optional(),
  birthDate: z.string().optional(),
  sex: z.string().optional(),
  age: z.string().optional(),
});

export const studyDetailsSchema = z.object({
  patient: patientSchema,
  accessionNumber: z.string().optional(),
  description: z.string().optional(),
  /** DICOM's DA and TM, in the site's own time. */
  studyDate: z.string().optional(),
  studyTime: z.string().optional(),
});

export const calledFindingSchema = findingSchema.pick({ name: true, call: true, probability: true });

export type Lane = z.infer<typeof laneSchema>;
export type StudyState = z.infer<typeof studyStateSchema>;
export type Patient = z.infer<typeof patientSchema>;
export type StudyDetails = z.infer<typeof studyDetailsSchema>;
export type CalledFinding = z.infer<typeof calledFindingSchema>;
