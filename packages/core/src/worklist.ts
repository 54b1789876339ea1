import * as z from 'zod';
import { analysisSchema, CALLS, prioritySchema, type Priority } from './analysis.ts';
import { reasonSchema } from './reason.ts';
import {
  calledFindingSchema,
  laneSchema,
  studyDetailsSchema,
  studyStateSchema,
  timeSchema,
  uidSchema,
  type StudyState,
} from './study.ts';

export const worklistRowSchema = studyDetailsSchema.extend({
  studyUid: uidSchema,
  /** Rises with every change to the row. */
  revision: z.int(),
  lane: laneSchema,
  /** The list is in order of `rank`, then of `arrivedAt`. */
  rank: z.int(),
  /** The waiting time counts from here. */
  arrivedAt: timeSchema,
  triagedAt: timeSchema.optional(),
  state: studyStateSchema,
  /** Why the study was skipped or failed, or what a pending one is waiting for. */
  reason: reasonSchema.optional(),
  /** That of the worst image; absent until one has been analysed. */
  priority: prioritySchema.optional(),
  /** The present and uncertain calls, most important first. */
  findings: z.array(calledFindingSchema),
  uncertain: z.boolean(),
  /** Lifted by the waiting-time cap. */
  overdue: z.boolean(),
  read: z.object({ by: z.string(), at: timeSchema }).optional(),
});

export const worklistQuerySchema = z.strictObject({
  /** `unread` comes in reading order; `read` and `all` come newest first. */
  view: z.enum(['unread', 'read', 'all']).default('unread'),
  priority: prioritySchema.optional(),
  state: studyStateSchema.optional(),
  flag: z.enum(['uncertain', 'overdue']).optional(),
  /** Studies with a present or uncertain call of this finding. */
  finding: z.string().max(100).optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  /** The `next` of the page before. */
  after: z.string().max(300).optional(),
});

/** Sent as a body, which keeps names out of URLs. Each word must begin a word of the name, ID or accession number. */
export const worklistSearchSchema = worklistQuerySchema.extend({ text: z.string().max(200).optional() });

export const worklistPageSchema = z.object({
  rows: z.array(worklistRowSchema),
  next: z.string().optional(),
  /** The server's time, by which to count waiting times. */
  now: timeSchema,
});

/** Of unread studies. */
export const worklistCountsSchema = z.object({
  unread: z.int(),
  priority: z.record(prioritySchema, z.int()),
  state: z.record(studyStateSchema, z.int()),
  uncertain: z.int(),
  overdue: z.int(),
});

/** A server-sent event. Each stream opens with `reset`, which means: fetch the list afresh. */
export const worklistUpdateSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('rows'), rows: z.array(worklistRowSchema) }),
  z.object({ type: z.literal('reset') }),
]);

export const imageResultSchema = z.object({
  seriesUid: uidSchema,
  sopInstanceUid: uidSchema,
  status: z.enum(['pending', 'analysed', 'skipped', 'failed']),
  reason: reasonSchema.optional(),
  analysis: analysisSchema.optional(),
  /** The SOP Instance UID of the report. Absent in shadow mode. */
  reportUid: uidSchema.optional(),
  device: z.string(),
});

export const verdictRequestSchema = z.strictObject({
  sopInstanceUid: uidSchema,
  finding: z.string().trim().min(1).max(100),
  /** What the reader sees: accepting or adding a finding is `present`, rejecting it `absent`. `null` withdraws. */
  verdict: z.enum(CALLS).nullable(),
});

/** One for each reader, image and finding. */
export const verdictSchema = z.object({
  sopInstanceUid: uidSchema,
  finding: z.string(),
  verdict: z.enum(CALLS),
  /** The reader's `id` in their session, and their name. */
  readerId: z.string(),
  by: z.string(),
  at: timeSchema,
});

export const historyEntrySchema = z.object({
  at: timeSchema,
  action: z.string(),
  /** Absent for Hilum's own steps. */
  by: z.string().optional(),
  detail: z.string().optional(),
});

export const studySchema = worklistRowSchema.extend({
  images: z.array(imageResultSchema),
  verdicts: z.array(verdictSchema),
  history: z.array(historyEntrySchema),
  /** The same patient's last analysed chest before this one, with every finding, each from its worst image. */
  prior: z
    .object({
      studyUid: uidSchema,
      studyDate: z.string().optional(),
      studyTime: z.string().optional(),
      pack: analysisSchema.shape.pack,
      findings: z.array(calledFindingSchema),
    })
    .optional(),
});

export type WorklistRow = z.infer<typeof worklistRowSchema>;
export type WorklistSearch = z.infer<typeof worklistSearchSchema>;
export type WorklistPage = z.infer<typeof worklistPageSchema>;
export type WorklistCounts = z.infer<typeof worklistCountsSchema>;
export type WorklistUpdate = z.infer<typeof worklistUpdateSchema>;
export type ImageResult = z.infer<typeof imageResultSchema>;
export type VerdictRequest = z.infer<typeof verdictRequestSchema>;
export type Verdict = z.infer<typeof verdictSchema>;
export type HistoryEntry = z.infer<typeof historyEntrySchema>;
export type Study = z.infer<typeof studySchema>;

interface Standing {
  state: StudyState;
  priority?: Priority | null;
  uncertain: boolean;
  overdue: boolean;
}

/** Critical; overdue and urgent; urgent; overdue; doubtful or failed; the rest. A backlog never buries an alert. */
export function rankOf({ state, priority, uncertain, overdue }: Standing): number {
  if (priority === 'critical') return 0;
  if (priority === 'urgent') return overdue ? 1 : 2;
  if (overdue) return 3;
  return uncertain || state === 'failed' ? 4 : 5;
}

/** The order of the unread list. */
export function byReadingOrder(a: WorklistRow, b: WorklistRow): number {
  const waited = Date.parse(a.arrivedAt) - Date.parse(b.arrivedAt);
  return a.rank - b.rank || waited || Number(a.studyUid > b.studyUid) - Number(a.studyUid < b.studyUid);
}
