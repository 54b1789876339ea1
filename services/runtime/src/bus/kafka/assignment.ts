import type { Batch, TopicPartitionOffsetAndMetadata } from 'kafkajs';
import Queue from 'yocto-queue';
import type { Topic } from '../bus.ts';
import type { Taken } from '../dispatcher.ts';

interface Partition {
  waiting: Queue<Taken & { sentAt: number }>;
  /** In the order received, so the first is the lowest. */
  unsettled: Set<string>;
  /** With the offset after the last one received. */
  end: TopicPartitionOffsetAndMetadata;
  committed?: string;
}

/** What a consumer holds between two rebalances. Messages finish in any order; a commit never passes an unfinished one. */
export class Assignment {
  private readonly topics = new Map<Topic, Map<number, Partition>>();

  add(topic: Topic, batch: Batch): void {
    const { partition } = batch;
    const end = { topic: batch.topic, partition, offset: String(BigInt(batch.lastOffset()) + 1n) };
    const partitions = this.topics.get(topic) ?? new Map<number, Partition>();
    const held: Partition = partitions.get(partition) ?? { waiting: new Queue(), unsettled: new Set(), end };
    this.topics.set(topic, partitions.set(partition, held));
    held.end = end;
    for (const { key, value, offset, timestamp } of batch.messages) {
      held.unsettled.add(offset);
      held.waiting.enqueue({
        message: {
          topic,
          key: key?.toString() ?? '',
          value: value ?? Buffer.alloc(0),
          position: { partition, offset },
        },
        acknowledge: () => held.unsettled.delete(offset),
        sentAt: Number(timestamp),
      });
    }
  }

  /** The oldest of any partition. A backlog is fetched partition by partition, which is not the order of arrival. */
  take(topic: Topic): Taken | undefined {
    let oldest: Partition['waiting'] | undefined;
    for (const { waiting } of this.partitionsOf(topic)) {
      if ((waiting.peek()?.sentAt ?? Infinity) < (oldest?.peek()?.sentAt ?? Infinity)) oldest = waiting;
    }
    return oldest?.dequeue();
  }

  backlog(topic: Topic): number {
    return this.partitionsOf(topic).reduce((sum, { waiting }) => sum + waiting.size, 0);
  }

  async commit(send: (offsets: TopicPartitionOffsetAndMetadata[]) => Promise<void>): Promise<void> {
    const partitions = [...this.topics.keys()].flatMap((topic) => this.partitionsOf(topic));
    const due = partitions.flatMap((held) => {
      const [offset = held.end.offset] = held.unsettled;
      return offset === held.committed ? [] : [{ held, offset }];
    });
    if (due.length === 0) return;
    await send(due.map(({ held, offset }) => ({ ...held.end, offset })));
    for (const { held, offset } of due) held.committed = offset;
  }

  private partitionsOf(topic: Topic): Partition[] {
    return [...(this.topics.get(topic)?.values() ?? [])];
  }
}
