import { inBatches, MAX_BATCH } from './batches.ts';

const image = (value) => ({ data: Float32Array.of(value, value + 0.5), shape: [2] });

function doubling() {
  const sizes = [];
  const graph = inBatches(async ({ data, shape }) => {
    sizes.push(shape[0]);
    if (data.includes(-1)) throw new Error('out of memory');
    return { doubled: { data: data.map((value) => 2 * value), shape } };
  });
  return { sizes, graph };
}

test('a lone image runs alone', async () => {
  const { sizes, graph } = doubling();
  expect(await graph(image(1))).toEqual({ doubled: { data: Float32Array.of(2, 3), shape: [2] } });
  expect(sizes).toEqual([1]);
});

test('waiting images run together, up to the limit, and each gets its own result', async () => {
  const { sizes, graph } = doubling();
  const values = Array.from({ length: MAX_BATCH + 3 }, (_, i) => i);
  const outputs = await Promise.all(values.map((value) => graph(image(value))));
  expect(outputs.map(({ doubled }) => [...doubled.data])).toEqual(values.map((value) => [2 * value, 2 * value + 1]));
  expect(sizes).toEqual([MAX_BATCH, 3]);
});

test('a failed batch does not stop the next', async () => {
  const { graph } = doubling();
  await expect(graph(image(-1))).rejects.toThrow('out of memory');
  expect((await graph(image(2))).doubled.data[0]).toBe(4);
});
