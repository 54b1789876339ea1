import type { Graph, Outputs, Values } from './graph.ts';

export const MAX_BATCH = 32;

interface Waiting {
  input: Values;
  resolve: (outputs: Outputs) => void;
  reject: (error: unknown) => void;
}

function stacked(inputs: Values[]): Values {
  const { data, shape } = inputs[0]!;
  if (inputs.length === 1) return { data, shape: [1, ...shape] };
  const all = new Float32Array(inputs.length * data.length);
  inputs.forEach((input, i) => {
    all.set(input.data, i * data.length);
  });
  return { data: all, shape: [inputs.length, ...shape] };
}

function partOf({ data, shape }: Values, index: number, count: number): Values {
  const length = data.length / count;
  // A view would drag the whole batch along when it is sent to another thread.
  return { data: count === 1 ? data : data.slice(index * length, (index + 1) * length), shape: shape.slice(1) };
}

/**
 * From a graph that takes batches to one that takes single images. A batch is whatever arrived while the last one ran,
 * so a lone image never waits for company.
 */
export function inBatches(graph: Graph): Graph {
  const waiting: Waiting[] = [];
  let busy = false;

  async function drain(): Promise<void> {
    busy = true;
    do {
      // One turn of the event loop lets in the messages that queued up behind a blocking run.
      await new Promise(setImmediate);
      const batch = waiting.splice(0, MAX_BATCH);
      try {
        const outputs = Object.entries(await graph(stacked(batch.map(({ input }) => input))));
        batch.forEach(({ resolve }, i) => {
          resolve(Object.fromEntries(outputs.map(([name, values]) => [name, partOf(values, i, batch.length)])));
        });
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    } while (waiting.length > 0);
    busy = false;
  }

  return (input) =>
    new Promise((resolve, reject) => {
      waiting.push({ input, resolve, reject });
      if (!busy) void drain();
    });
}
