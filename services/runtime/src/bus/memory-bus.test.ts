import { collect, numbered, testBusContract } from '../../../../test/support/bus-contract.ts';
import { testRuntime } from '../../../../test/support/runtime.ts';
import { MemoryBus } from './memory-bus.ts';

testBusContract(() => new MemoryBus(testRuntime()));

test('a topic that nobody reads does not grow without end', async () => {
  const bus = new MemoryBus(testRuntime());
  await bus.publish(numbered('study-triaged', 10_005));
  const { numbers } = await collect(bus, { topics: ['study-triaged'] });
  await bus.idle();
  expect([numbers().length, numbers()[0]]).toEqual([10_000, 5]);
});
