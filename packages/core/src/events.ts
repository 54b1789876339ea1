import * as z from 'zod';
import { analysisSchema, prioritySchema } from './analysis.ts';
import { decilesSchema } from './drift.ts';
import { reasonSchema, refusedSchema } from './reason.ts';
import { calledFindingSchema, studyDetailsSchema, studyStateSchema, timeSchema, uidSchema } from './study.ts';

/** A version gains optional fields only, and readers ignore those that they do not know. */
const version = z.literal(1);

export const imageRefSchema = z.object({ studyUid: uidSchema, seriesUid: uidSchema, sopInstanceUid: uidSchema });
const storedSchema = imageRefSchema.omit({ studyUid: true });

/** A study is new, or has gained an image. It may be sent any number of times. */
export const studyArrivedSchema = z.object({ version, studyUid: uidSchema });

export const imageRequestedSchema = z.object({
  version,
  image: imageRefSchema,
  /** The content time of the results: the same in every sending, so that each writes the same bytes. */
  createdAt: timeSchema,
  /** Counts the sendings from 1. The reply echoes it. */
  attempt: z.int().positive(),
  /** False in shadow mode: nothing goes to the archive. */
  store: z.boolean(),
});

export const imageOutcomeSchema = z.union([
  z.object({
    status: z.literal('analysed'),
    analysis: analysisSchema,
    report: storedSchema.optional(),
    capture: storedSchema.optional(),
    deciles: decilesSchema.optional(),
  }),
  /** A `transient` failure, such as an archive that is down, is tried again until it passes. */
  refusedSchema.extend({
    transient: z.boolean().optional(),
    /** The image was analysed, but the archive did not take its report. */
    analysis: analysisSchema.optional(),
  }),
]);

export const imageAnalysedSchema = z.object({
  version,
  image: imageRefSchema,
  attempt: z.int().positive(),
  outcome: imageOutcomeSchema,
});

/** A study's result. A late image or a retry brings another, with a higher `revision`. */
export const studyTriagedSchema = studyDetailsSchema.extend({
  version,
  /** The same in every sending of this result. */
  id: z.uuid(),
  revision: z.int().positive(),
  studyUid: uidSchema,
  state: studyStateSchema,
  /** Absent where no image was analysed. */
  priority: prioritySchema.optional(),
  uncertain: z.boolean(),
  /** The present and uncertain calls, each from its worst image, most important first. */
  findings: z.array(calledFindingSchema),
  reason: reasonSchema.optional(),
  pack: analysisSchema.shape.pack.optional(),
  reports: z.array(storedSchema),
  arrivedAt: timeSchema,
  triagedAt: timeSchema,
});

/** Each topic's name, after the site's prefix, with the schema of its messages. */
export const TOPICS = {
  'study-arrived': studyArrivedSchema,
  'image-requested': imageRequestedSchema,
  'image-backfill': imageRequestedSchema,
  'image-analysed': imageAnalysedSchema,
  'study-triaged': studyTriagedSchema,
} as const;

export type Topic = keyof typeof TOPICS;
export type EventOf<T extends Topic> = z.infer<(typeof TOPICS)[T]>;
export type ImageRef = z.infer<typeof imageRefSchema>;
export type StudyArrived = z.infer<typeof studyArrivedSchema>;
export type ImageRequested = z.infer<typeof imageRequestedSchema>;
export type ImageOutcome = z.infer<typeof imageOutcomeSchema>;
export type ImageAnalysed = z.infer<typeof imageAnalysedSchema>;
export type StudyTriaged = z.infer<typeof studyTriagedSchema>;
