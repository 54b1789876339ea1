import type { Batch, TopicPartitionOffsetAndMetadata } from 'kafkajs';
import Queue from 'yocto-queue';
import type { Topic } from '../bus.ts';
import type { Taken } from '../dispatcher.ts';

interface Progress {
  topic: string;
  partition: number;
  /** In the order received, so the first is the lowest. */
  unsettled: Set<string>;
  /** The offset after the last one received. */
  end: string;
  committed?: string;
}

/** What a consumer holds between two rebalances. Messages finish in any order; a commit never passes an unfinished one. */
export class Assignment {
  private readonly waiting = new Map<Topic, Queue<Taken>>();
  private readonly partitions = new Map<string, Progress>();

  add(topic: Topic, batch: Batch): void {
    const { partition } = batch;
    const id = `${topic} ${partition}`;
    const progress = this.partitions.get(id) ?? { topic: batch.topic, partition, unsettled: new Set(), end: '' };
    const queue = this.waiting.get(topic) ?? new Queue<Taken>();
    this.partitions.set(id, progress);
    this.waiting.set(topic, queue);
    for (const { key, value, offset } of batch.messages) {
      progress.unsettled.add(offset);
      queue.enqueue({
        message: {
          topic,
          key: key?.toString() ?? '',
          value: value ?? Buffer.alloc(0),
          position: { partition, offset },
        },
        acknowledge: () => progress.unsettled.delete(offset),
      });
    }
    progress.end = String(BigInt(batch.lastOffset()) + 1n);
  }

  take(topic: Topic): Taken | undefined {
    return this.waiting.get(topic)?.dequeue();
  }

  backlog(topic: Topic): number {
    return this.waiting.get(topic)?.size ?? 0;
  }

  async commit(send: (offsets: TopicPartitionOffsetAndMetadata[]) => Promise<void>): Promise<void> {
    const due = [...this.partitions.values()].flatMap((progress) => {
      const [offset = progress.end] = progress.unsettled;
      return offset === progress.committed ? [] : [{ progress, offset }];
    });
    if (due.length === 0) return;
    await send(due.map(({ progress: { topic, partition }, offset }) => ({ topic, partition, offset })));
    for (const { progress, offset } of due) progress.committed = offset;
  }
}
