import fc from 'fast-check';
import { Assignment } from './assignment.ts';

const TOPIC = 'image-requested';

function holding(partitionOfEach) {
  const assignment = new Assignment();
  for (const partition of new Set(partitionOfEach)) {
    const messages = partitionOfEach.flatMap((each, time) =>
      each === partition ? [{ key: time, offset: `${time}`, timestamp: `${time}` }] : [],
    );
    assignment.add(TOPIC, { topic: TOPIC, partition, messages, lastOffset: () => messages.at(-1).offset });
  }
  return assignment;
}

test('messages start in the order sent, and however they finish, a commit stops at the first unfinished one', async () => {
  const messages = fc.array(fc.record({ partition: fc.nat(3), finishes: fc.boolean() }));
  const property = fc.asyncProperty(messages, async (sent) => {
    const assignment = holding(sent.map(({ partition }) => partition));
    const taken = sent.map(() => assignment.take(TOPIC));
    expect(taken.map(({ message }) => Number(message.key))).toEqual([...sent.keys()]);
    expect([assignment.take(TOPIC), assignment.backlog(TOPIC)]).toEqual([undefined, 0]);

    for (const [index, { finishes }] of [...sent.entries()].reverse()) if (finishes) taken[index].acknowledge();
    const committed = [];
    for (let twice = 0; twice < 2; twice++) await assignment.commit(async (offsets) => void committed.push(...offsets));
    expect(committed).toHaveLength(new Set(sent.map(({ partition }) => partition)).size);
    for (const { partition, offset } of committed) {
      const unfinished = sent.findIndex((each) => each.partition === partition && !each.finishes);
      expect(Number(offset)).toBe(
        unfinished >= 0 ? unfinished : sent.findLastIndex((each) => each.partition === partition) + 1,
      );
    }
  });
  await fc.assert(property, { seed: 1 });
});
