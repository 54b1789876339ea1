/** A tensor. Outside a batch, `shape` leaves out the batch's dimension. */
export interface Values {
  data: Float32Array;
  shape: readonly number[];
}

export type Outputs = Record<string, Values>;

/** An ONNX file with one input. */
export type Graph = (input: Values) => Promise<Outputs>;
export type GraphOpener = (file: string) => Promise<Graph>;

export type Provider = 'cpu' | 'cuda';

export function outputOf(outputs: Outputs, name: string, length?: number): Values {
  const output = outputs[name];
  if (!output) throw new Error(`A model of the pack has no output named ${name}.`);
  if (length !== undefined && output.data.length !== length) {
    throw new Error(`A model of the pack gives ${output.data.length} values for ${name}, not ${length}.`);
  }
  return output;
}

export async function probabilitiesFrom(graph: Graph, data: Float32Array, findings: number): Promise<number[]> {
  const output = outputOf(await graph({ data, shape: [data.length] }), 'probabilities', findings);
  // A sum of float32 leaves can pass 1 by a rounding error.
  return Array.from(output.data, (value) => Math.min(1, Math.max(0, value)));
}
