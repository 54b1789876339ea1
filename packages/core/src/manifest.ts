import * as z from 'zod';
import { bandSchema, probabilitySchema } from './analysis.ts';

/** Side of the prepared image, and of the crop that the embedding models read. */
export const PREPARED_SIDE = 256;
export const CROP_SIDE = 224;
/** Side of the chest template, which is the crop at an eighth of its resolution. */
export const TEMPLATE_SIDE = 28;

export const FAMILIES = ['head', 'forest', 'xgboost'] as const;

const fileName = z.string().regex(/^\w[\w.-]*$/, 'must name a file in the pack folder');

const findingSpecSchema = z.object({
  name: z.string().min(1),
  parent: z.string().optional(),
  /** Platt scaling: probability = sigmoid(slope × logit(score) + intercept). */
  calibration: z.object({ slope: z.number().positive(), intercept: z.number() }),
  threshold: probabilitySchema,
  band: bandSchema,
  /** The mean uncalibrated output on the tuning images, which `entropy-centred` takes as the point of most doubt. */
  centre: z.number().gt(0).lt(1),
  /** For drift: the nine inner deciles of probability and of entropy on the calibration images. */
  reference: z.object({ probability: z.array(z.number()), entropy: z.array(z.number()) }).optional(),
});

const memberSchema = z.object({
  name: z.string().regex(/^[\w.-]+$/),
  /** The embedding model reads the whole prepared image, of side 256, in place of the crop. */
  whole: z.boolean().optional(),
  /** ONNX. `image` [N, 1, 224, 224], grey in [0, 1], to `features` [N, C, h, w]. */
  embedding: fileName,
  /** Little-endian float32: [findings, C] weights, then a bias for each finding. */
  head: fileName,
  /** ONNX. `embedding` [N, C], the mean of the feature map, to `probabilities` [N, findings]. */
  forest: fileName.optional(),
  xgboost: fileName.optional(),
});

const ensembleSchema = z.union([
  z.object({ method: z.enum(['simple', 'entropy', 'entropy-centred']) }),
  /** ONNX. `outputs` [N, classifiers × findings], member by member and within one by family, to `probabilities`. */
  z.object({ method: z.literal('stacked'), model: fileName }),
]);

const gateSchema = z.object({
  /**
   * ONNX. `image` [N, 1, 256, 256], grey in [0, 1], to the probabilities `view` [N, 3] (frontal chest, lateral chest,
   * other), `turns` [N, 4] (clockwise quarter turns that would set it upright) and `inverted` [N, 1].
   */
  model: fileName,
  minFrontal: probabilitySchema,
  /** The least probability at which a turn or a polarity is believed. */
  minOrientation: probabilitySchema,
});

const familiaritySchema = z.object({
  /** ONNX. `embedding` [N, C] of the named member, to `distance` [N, 1] from the training data. */
  model: fileName,
  member: z.string(),
  maxDistance: z.number().positive(),
});

const fieldsSchema = z.object({
  formatVersion: z.literal(1),
  name: z.string().min(1).max(64),
  version: z.string().min(1).max(64),
  description: z.string().optional(),
  /** In the order of the classifiers' outputs; a parent comes before its children. */
  findings: z.array(findingSpecSchema).min(1),
  /** The classifiers give each finding's probability on condition of its parent. */
  conditional: z.boolean(),
  crop: z.discriminatedUnion('method', [
    z.object({ method: z.literal('centre') }),
    z.object({ method: z.literal('template'), template: z.array(z.number()).length(TEMPLATE_SIDE ** 2) }),
  ]),
  members: z.array(memberSchema).min(1),
  ensemble: ensembleSchema,
  dropout: z.object({
    kind: z.enum(['bernoulli', 'gaussian']),
    rate: z.number().gt(0).lt(1),
    samples: z.int().min(2).max(1000),
  }),
  gate: gateSchema.optional(),
  familiarity: familiaritySchema.optional(),
  /** SHA-256 of every file that the manifest names. */
  checksums: z.record(fileName, z.string().regex(/^[0-9a-f]{64}$/)),
});

export type Manifest = z.infer<typeof fieldsSchema>;
export type FindingSpec = z.infer<typeof findingSpecSchema>;
export type Family = (typeof FAMILIES)[number];

export function inputSide({ whole }: Manifest['members'][number]): number {
  return whole ? PREPARED_SIDE : CROP_SIDE;
}

export function filesOf({ members, ensemble, gate, familiarity }: Manifest): string[] {
  return [
    ...members.flatMap((member) => [member.embedding, ...FAMILIES.map((family) => member[family])]),
    ensemble.method === 'stacked' ? ensemble.model : undefined,
    gate?.model,
    familiarity?.model,
  ].filter((file) => file !== undefined);
}

function* contradictions(manifest: Manifest): Generator<string> {
  const earlier = new Set<string>();
  for (const { name, parent, band, threshold } of manifest.findings) {
    if (earlier.has(name)) yield `the finding ${name} is listed twice`;
    if (parent !== undefined && !earlier.has(parent)) yield `${name} must come after its parent ${parent}`;
    if (threshold < band.low || threshold > band.high) yield `the threshold of ${name} lies outside its band`;
    earlier.add(name);
  }
  const members = new Set(manifest.members.map(({ name }) => name));
  if (members.size < manifest.members.length) yield 'two members have the same name';
  if (manifest.familiarity && !members.has(manifest.familiarity.member)) yield 'familiarity names an unknown member';
  for (const file of filesOf(manifest)) if (!(file in manifest.checksums)) yield `${file} has no checksum`;
}

export const manifestSchema = fieldsSchema.superRefine((manifest, context) => {
  for (const message of contradictions(manifest)) context.addIssue({ code: 'custom', message });
});
