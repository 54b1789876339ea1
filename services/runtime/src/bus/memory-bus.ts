import Queue from 'yocto-queue';
import type { Runtime } from '../operations/runtime.ts';
import type { Bus, Message, Subscriber, Subscription, Topic } from './bus.ts';
import { Dispatcher, type Received } from './dispatcher.ts';

const MAX_UNCLAIMED = 10_000;

type Member = Pick<Dispatcher<unknown>, 'wake' | 'stop' | 'idle' | 'busy'>;

/** The bus of one process. It forgets everything on exit, and the ledger sends what was unfinished again. */
export class MemoryBus implements Bus {
  /** For each topic, a queue for each group. */
  private readonly queues = new Map<Topic, Map<string, Queue<Received>>>();
  /** The latest messages of topics that have had no subscriber, kept for the first. */
  private readonly unclaimed = new Map<Topic, Queue<Received>>();
  private readonly members = new Set<Member>();

  constructor(private readonly runtime: Runtime) {}

  publish(messages: readonly Message[]): Promise<void> {
    for (const { topic, key, event } of messages) {
      const message = { topic, key, value: Buffer.from(JSON.stringify(event)) };
      const groups = this.queues.get(topic);
      if (groups) for (const queue of groups.values()) queue.enqueue(message);
      else this.keep(message);
    }
    for (const member of this.members) member.wake();
    return Promise.resolve();
  }

  subscribe<Event>(subscriber: Subscriber<Event>): Promise<Subscription> {
    const queues = new Map(subscriber.topics.map((topic) => [topic, this.queueOf(topic, subscriber.group)]));
    const member = new Dispatcher(this.runtime, this, subscriber, (topic) => {
      const message = queues.get(topic)?.dequeue();
      return message && { message };
    });
    this.members.add(member);
    member.wake();
    return Promise.resolve({ stop: () => member.stop().then(() => void this.members.delete(member)) });
  }

  /** Resolves when no message is in hand. */
  async idle(): Promise<void> {
    while ([...this.members].some(({ busy }) => busy)) await Promise.all([...this.members].map((each) => each.idle()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.members].map((member) => member.stop()));
  }

  private keep(message: Received): void {
    const queue = this.unclaimed.get(message.topic) ?? new Queue<Received>();
    this.unclaimed.set(message.topic, queue);
    queue.enqueue(message);
    if (queue.size > MAX_UNCLAIMED) queue.dequeue();
  }

  private queueOf(topic: Topic, group: string): Queue<Received> {
    const groups = this.queues.get(topic) ?? new Map<string, Queue<Received>>();
    const queue = groups.get(group) ?? this.unclaimed.get(topic) ?? new Queue<Received>();
    this.unclaimed.delete(topic);
    this.queues.set(topic, groups.set(group, queue));
    return queue;
  }
}
