import { inputSide, sigmoid, type ClassifierOutput, type Family, type Manifest, type Point } from '@hilum/core';
import type { Pack } from '../pack/pack.ts';
import { modelInput } from '../preprocess/crop.ts';
import { outputOf, probabilitiesFrom, type Graph, type GraphOpener, type Values } from '../runtime/graph.ts';
import { openGraph } from '../runtime/session.ts';
import { dropoutMasks } from './dropout.ts';
import { Head } from './head.ts';

export interface MemberReading {
  name: string;
  embedding: Float32Array;
  outputs: ClassifierOutput[];
  /** For each MC sample, how far dropout moved each finding's logit. */
  logitShifts: number[][];
  /** The square of the upright prepared image that the CNN read. */
  view: Point & { side: number };
  /** Side of the feature map, and so of the activation maps. */
  side: number;
  activation: (finding: number) => Float32Array;
}

function averagePool({ data, shape }: Values): Float32Array {
  const pooled = new Float32Array(shape[0]!);
  const cells = data.length / pooled.length;
  for (let channel = 0, at = 0; channel < pooled.length; channel++) {
    let sum = 0;
    for (let cell = 0; cell < cells; cell++, at++) sum += data[at]!;
    pooled[channel] = sum / cells;
  }
  return pooled;
}

/** One CNN, which runs once for each image, and the classifiers on its embedding. */
export class Member {
  private constructor(
    private readonly spec: Manifest['members'][number],
    private readonly manifest: Manifest,
    private readonly cnn: Graph,
    private readonly head: Head,
    private readonly trees: Map<Family, Graph>,
  ) {}

  static async open(
    { files, manifest }: Pack,
    spec: Manifest['members'][number],
    openCnn: GraphOpener,
  ): Promise<Member> {
    const parameters = new Float32Array(new Uint8Array(files.get(spec.head)!).buffer);
    const trees = new Map<Family, Graph>();
    for (const family of ['forest', 'xgboost'] as const) {
      const file = spec[family];
      if (file) trees.set(family, await openGraph(files.get(file)!));
    }
    const cnn = await openCnn(spec.embedding);
    return new Member(spec, manifest, cnn, new Head(parameters, manifest.findings.length), trees);
  }

  /** `corner` is that of the crop. */
  async read(pixels: Uint8Array, corner: Point, seed: string): Promise<MemberReading> {
    const { spec, head, manifest } = this;
    const { name } = spec;
    const view = { ...(spec.whole ? { x: 0, y: 0 } : corner), side: inputSide(spec) };
    const image = { data: modelInput(pixels, view, view.side), shape: [1, view.side, view.side] };
    const features = outputOf(await this.cnn(image), 'features');
    const embedding = averagePool(features);
    if (embedding.length !== head.channels) throw new Error(`The head of ${name} does not fit its embedding.`);

    const logits = head.logits(embedding);
    const outputs: ClassifierOutput[] = [{ member: name, family: 'head', probabilities: logits.map(sigmoid) }];
    for (const [family, graph] of this.trees) {
      outputs.push({ member: name, family, probabilities: await probabilitiesFrom(graph, embedding, logits.length) });
    }
    const logitShifts = dropoutMasks(manifest.dropout, embedding.length, `${seed}/${name}`).map((masked) => {
      for (let channel = 0; channel < masked.length; channel++) masked[channel]! *= embedding[channel]!;
      return head.logits(masked).map((logit, finding) => logit - logits[finding]!);
    });
    return {
      name,
      embedding,
      outputs,
      logitShifts,
      view,
      side: features.shape[1]!,
      activation: (finding) => head.activation(features, finding),
    };
  }
}
