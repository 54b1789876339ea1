import * as z from 'zod';
import { prioritySchema } from './analysis.ts';
import { DRIFT_MEASURES } from './drift.ts';

export const monitoringQuerySchema = z.strictObject({
  days: z.coerce.number().int().min(1).max(366).default(30),
  device: z
    .string()
    .max(200)
    .regex(/^\P{Cc}*$/u)
    .optional(),
});

const daySchema = z.object({
  /** In UTC. Every day of the period is listed. */
  day: z.iso.date(),
  /** Studies, by how each first ended. A back-filled one counts on its study date. */
  triaged: z.int(),
  skipped: z.int(),
  failed: z.int(),
  priority: z.record(prioritySchema, z.int()),
  uncertain: z.int(),
  /** Seconds from arrival to result, to within 10%. */
  turnaround: z.object({ median: z.number(), p95: z.number() }).optional(),
});

const findingFiguresSchema = z.object({
  name: z.string(),
  /** Images analysed for this finding, and how many had each call. */
  images: z.int(),
  present: z.int(),
  uncertain: z.int(),
  /** Verdicts. Of present calls: `accepted`, `rejected`. Of absent calls: `added`, `agreedAbsent`. */
  readers: z.object({
    accepted: z.int(),
    rejected: z.int(),
    added: z.int(),
    agreedAbsent: z.int(),
    uncertainPresent: z.int(),
    uncertainAbsent: z.int(),
  }),
});

const driftSchema = z.object({
  device: z.string(),
  finding: z.string(),
  measure: z.enum(DRIFT_MEASURES),
  images: z.int(),
  /** The share of images in each tenth of the pack's reference: 0.1 each where nothing has drifted. */
  shares: z.array(z.number()),
  /** The population stability index. Absent below DRIFT_MIN_IMAGES. */
  index: z.number().optional(),
  drifted: z.boolean(),
});

export const monitoringSchema = z.object({
  /** Every device seen in the period, whatever the filter. */
  devices: z.array(z.string()),
  days: z.array(daySchema),
  /** Counts of images. */
  reasons: z.array(z.object({ status: z.enum(['skipped', 'failed']), code: z.string(), count: z.int() })),
  findings: z.array(findingFiguresSchema),
  /** For the pack that was last used. Empty if it has no reference. */
  drift: z.array(driftSchema),
});

export type MonitoringQuery = z.infer<typeof monitoringQuerySchema>;
export type Monitoring = z.infer<typeof monitoringSchema>;
