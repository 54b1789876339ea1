import { InferenceSession, Tensor } from 'onnxruntime-node';
import { inBatches } from './batches.ts';
import type { Graph, Provider } from './graph.ts';

export async function openGraph(path: string, provider: Provider = 'cpu'): Promise<Graph> {
  // The pool fills the cores with images, so a graph gets one thread.
  const session = await InferenceSession.create(path, {
    executionProviders: [provider],
    intraOpNumThreads: 1,
    interOpNumThreads: 1,
    logSeverityLevel: 3,
  });
  return inBatches(async ({ data, shape }) => {
    const outputs = await session.run({ [session.inputNames[0]!]: new Tensor('float32', data, shape) });
    return Object.fromEntries(
      Object.entries(outputs).map(([name, tensor]) => [
        name,
        { data: tensor.data as Float32Array, shape: tensor.dims },
      ]),
    );
  });
}
