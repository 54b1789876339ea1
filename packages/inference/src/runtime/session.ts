import { InferenceSession, Tensor } from 'onnxruntime-node';
import { inBatches } from './batches.ts';
import type { Graph, Provider } from './graph.ts';

export async function openGraph(model: Uint8Array, provider: Provider = 'cpu'): Promise<Graph> {
  // ONNX Runtime takes no shared memory, so it gets a copy.
  const session = await InferenceSession.create(new Uint8Array(model), {
    executionProviders: [provider],
    // The pool fills the cores with images, so a graph gets one thread.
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
