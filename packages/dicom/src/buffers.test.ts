import { release } from './buffers.ts';

test('memory is released only through a view of all of it', () => {
  const [own, shared, pooled] = [new Uint8Array(9), new Uint8Array(9), Buffer.from('small')];
  release([own, shared.subarray(1), pooled, new Uint8Array()]);
  expect([own.length, shared.length, pooled.toString()]).toEqual([0, 9, 'small']);
});
