import type { Values } from '../runtime/graph.ts';

/** The linear layer on a member's embedding. */
export class Head {
  readonly channels: number;

  /** `parameters` holds [findings, channels] weights, then the biases. */
  constructor(
    private readonly parameters: Float32Array,
    private readonly findings: number,
  ) {
    this.channels = parameters.length / findings - 1;
  }

  logits(embedding: Float32Array): number[] {
    const { parameters, channels, findings } = this;
    const logits: number[] = [];
    for (let finding = 0; finding < findings; finding++) {
      let sum = parameters[findings * channels + finding]!;
      for (let channel = 0, at = finding * channels; channel < channels; channel++, at++) {
        sum += parameters[at]! * embedding[channel]!;
      }
      logits.push(sum);
    }
    return logits;
  }

  /** The class activation map (Zhou et al. 2016): its mean, with the bias, is the finding's logit. */
  activation({ data }: Values, finding: number): Float32Array {
    const { parameters, channels } = this;
    const cells = data.length / channels;
    const map = new Float32Array(cells);
    for (let channel = 0, at = 0; channel < channels; channel++) {
      const weight = parameters[finding * channels + channel]!;
      for (let cell = 0; cell < cells; cell++, at++) map[cell]! += weight * data[at]!;
    }
    return map;
  }
}
