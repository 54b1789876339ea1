import { setTimeout as sleep } from 'node:timers/promises';
import { Unprocessable } from '@hilum/runtime';
import * as z from 'zod';
import { until } from './waiting.ts';

export const numbered = (topic, count, from = 0) =>
  Array.from({ length: count }, (_, index) => ({ topic, key: `${index}`, event: { n: from + index } }));

/** Subscribes, and gives the list of what has been handled. */
export async function collect(bus, { handle = () => undefined, ...subscriber } = {}) {
  const handled = [];
  const subscription = await bus.subscribe({
    group: 'test',
    topics: ['study-arrived'],
    schema: z.looseObject({ n: z.int() }),
    concurrency: 4,
    ...subscriber,
    handle: async (event, topic) => {
      await handle(event, topic);
      handled.push(event);
    },
  });
  const reach = (count) => until(`${count} messages`, () => handled.length >= count);
  return { handled, numbers: () => handled.map(({ n }) => n).sort((a, b) => a - b), reach, stop: subscription.stop };
}

/** What both adapters promise. `open` gives a bus with empty topics. */
export function testBusContract(open) {
  test('keeps what was sent before anyone listened, and handles it side by side within the limit', async () => {
    const bus = await open();
    await bus.publish(numbered('study-arrived', 30));
    let [running, most] = [0, 0];
    const { reach, numbers } = await collect(bus, {
      handle: async () => {
        most = Math.max(most, ++running);
        await sleep(30);
        running--;
      },
    });
    await reach(30);
    expect(numbers()).toEqual([...Array(30).keys()]);
    expect(most).toBe(4);
  });

  test('tries a message again until it passes, and holds up no other', async () => {
    const bus = await open();
    let failures = 0;
    const { reach, handled } = await collect(bus, {
      handle: ({ n }) => {
        if (n === 0 && failures++ < 3) throw new Error('The database is down.');
      },
    });
    await bus.publish(numbered('study-arrived', 10).map((message) => ({ ...message, key: 'same' })));
    await reach(10);
    expect(handled.at(-1)).toEqual({ n: 0 });
  });

  test('dead-letters what can never pass, and goes on', async () => {
    const bus = await open();
    const letters = await collect(bus, { group: 'letters', topics: ['dead-letter'], schema: z.any() });
    const { reach, numbers } = await collect(bus, {
      handle: ({ n }) => {
        if (n === 13) throw new Unprocessable('Unlucky.');
      },
    });
    const events = [{ n: 'Müller' }, { n: 13 }, { n: 1 }];
    await bus.publish(events.map((event) => ({ topic: 'study-arrived', key: 'same', event })));
    await Promise.all([reach(1), letters.reach(2)]);
    expect(numbers()).toEqual([1]);
    expect(letters.handled.map(({ topic, reason, value }) => [topic, reason, value]).sort()).toEqual([
      ['study-arrived', 'The message does not fit the schema: n (invalid_type).', '{"n":"Müller"}'],
      ['study-arrived', 'Unlucky.', '{"n":13}'],
    ]);
  });

  test('a live message overtakes a long back-fill, which still finishes', async () => {
    const bus = await open();
    await bus.publish(numbered('image-backfill', 2500));
    let slow = true;
    const { reach, handled } = await collect(bus, {
      topics: ['image-requested', 'image-backfill'],
      concurrency: 1,
      handle: ({ n }) => (slow &&= n >= 0) && sleep(50),
    });
    await reach(2);
    await bus.publish(numbered('image-requested', 1, -1));
    await bus.publish(numbered('image-backfill', 100, 2500));
    await reach(2601);
    expect(handled.findIndex(({ n }) => n === -1)).toBeLessThan(200);
    expect(new Set(handled.map(({ n }) => n)).size).toBe(2601);
  });

  test('stopping finishes what is in hand, and leaves the rest to the next subscriber', async () => {
    const bus = await open();
    await bus.publish(numbered('study-arrived', 20));
    let started = 0;
    const first = await collect(bus, { handle: () => ++started && sleep(200) });
    await until('work to start', () => started > 0);
    await first.stop();
    expect(first.handled).toHaveLength(started);
    expect(started).toBeLessThan(20);

    const second = await collect(bus);
    await second.reach(20 - started);
    expect([...first.numbers(), ...second.numbers()].sort((a, b) => a - b)).toEqual([...Array(20).keys()]);
  });
}
