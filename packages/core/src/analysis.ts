import * as z from 'zod';
import { boxSchema, pointSchema, sizeSchema } from './geometry.ts';

export const RESEARCH_NOTICE = 'Research software, not a cleared medical device. Nothing flagged does not mean normal.';

/** Most urgent first. */
export const PRIORITIES = ['critical', 'urgent', 'routine'] as const;
export const CALLS = ['present', 'uncertain', 'absent'] as const;

export const probabilitySchema = z.number().min(0).max(1);
export const prioritySchema = z.enum(PRIORITIES);

/** A call is `absent` below `low`, `present` from `high`, and `uncertain` between them. */
export const bandSchema = z.object({ low: probabilitySchema, high: probabilitySchema });

/** A class activation map on its native grid, laid as the source image lies. */
export const heatMapSchema = z.object({
  columns: z.int().positive(),
  rows: z.int().positive(),
  /** Row by row; 255 at the strongest cell. */
  values: z.array(z.int().min(0).max(255)),
  /** What the whole grid covers, in source pixels. */
  frame: boxSchema,
});

export const findingSchema = z.object({
  name: z.string(),
  probability: probabilitySchema,
  call: z.enum(CALLS),
  /** Standard deviation of the probability over the MC dropout samples. */
  std: z.number(),
  /** Predictive entropy, in bits. */
  entropy: z.number(),
  threshold: probabilitySchema,
  band: bandSchema,
  /** Each classifier's output before calibration, by `member/family`. */
  members: z.record(z.string(), probabilitySchema),
  region: boxSchema.optional(),
  peak: pointSchema.optional(),
  heatMap: heatMapSchema.optional(),
});

export const analysisSchema = z.object({
  priority: prioritySchema,
  /** The image is unfamiliar, or an uncertain call could have raised its priority. */
  uncertain: z.boolean(),
  /** The image lies far from the pack's training data. */
  unfamiliar: z.boolean(),
  /** What was done to put the picture right before it was read. Turns are clockwise. */
  correction: z.object({ quarterTurns: z.int().min(0).max(3), inverted: z.boolean() }).optional(),
  /** Columns and rows of the source image. */
  image: sizeSchema,
  /** `digest` is the SHA-256 of the manifest, which holds every other file's checksum. */
  pack: z.object({ name: z.string(), version: z.string(), digest: z.string() }),
  /** SHA-256 of the triage rules. */
  policyDigest: z.string(),
  findings: z.array(findingSchema),
});

export type Priority = z.infer<typeof prioritySchema>;
export type Band = z.infer<typeof bandSchema>;
export type HeatMap = z.infer<typeof heatMapSchema>;
export type Finding = z.infer<typeof findingSchema>;
export type Call = Finding['call'];
export type Analysis = z.infer<typeof analysisSchema>;

export function callOf(probability: number, { low, high }: Band): Call {
  if (probability >= high) return 'present';
  return probability < low ? 'absent' : 'uncertain';
}
