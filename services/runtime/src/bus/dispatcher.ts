import { messageOf } from '@hilum/core';
import { backOff, pause } from '../operations/repeat.ts';
import type { Runtime } from '../operations/runtime.ts';
import { counter } from '../operations/metrics.ts';
import { Unprocessable, type Bus, type Subscriber, type Topic } from './bus.ts';

/** Keeps a dead letter within a broker's default limit of 1 MB, even when every character needs an escape. */
const MAX_KEPT_BYTES = 100_000;

export interface Received {
  topic: Topic;
  key: string;
  value: Buffer;
  /** Where the broker holds it. */
  position?: { partition: number; offset: string };
}

export interface Taken {
  message: Received;
  acknowledge?: () => void;
}

/** Takes one subscriber's messages from either adapter: parses, ranks, retries and dead-letters them. */
export class Dispatcher<Event> {
  private readonly stopping = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private readonly outcomes;

  /** `next` gives the oldest waiting message of a topic. */
  constructor(
    private readonly runtime: Runtime,
    private readonly bus: Pick<Bus, 'publish'>,
    private readonly subscriber: Subscriber<Event>,
    private readonly next: (topic: Topic) => Taken | undefined,
  ) {
    this.outcomes = counter(runtime, 'hilum_messages_total', 'Messages taken from the bus', ['topic', 'outcome']);
    // Prometheus sees no increase in a series that begins at 1, so the first dead letter would raise no alert.
    for (const topic of subscriber.topics) this.outcomes.inc({ topic, outcome: 'dead-letter' }, 0);
  }

  /** Starts waiting messages while there is room. */
  wake(): void {
    for (const topic of this.subscriber.topics) {
      while (this.running.size < this.subscriber.concurrency && !this.stopping.signal.aborted) {
        const taken = this.next(topic);
        if (!taken) break;
        const work = this.settle(taken.message).then((settled) => {
          this.running.delete(work);
          if (settled) taken.acknowledge?.();
          this.wake();
        });
        this.running.add(work);
      }
    }
  }

  get busy(): boolean {
    return this.running.size > 0;
  }

  async idle(): Promise<void> {
    while (this.busy) await Promise.all(this.running);
  }

  stop(): Promise<void> {
    this.stopping.abort();
    return this.idle();
  }

  /** False if the subscription stopped first. */
  private async settle(message: Received): Promise<boolean> {
    const { topic, position } = message;
    // A handler may publish, and so wake this dispatcher before its own place is counted.
    await Promise.resolve();
    for (let failures = 1; ; failures++) {
      try {
        this.outcomes.inc({ topic, outcome: await this.attempt(message) });
        return true;
      } catch (error) {
        this.outcomes.inc({ topic, outcome: 'retried' });
        this.runtime.log.warn(
          { topic, ...position, failures, cause: messageOf(error) },
          'A message will be tried again',
        );
      }
      if (!(await pause(backOff(failures), this.stopping.signal))) return false;
    }
  }

  private async attempt({ topic, key, value, position }: Received): Promise<'handled' | 'dead-letter'> {
    try {
      await this.subscriber.handle(this.eventOf(value), topic);
      return 'handled';
    } catch (error) {
      if (!(error instanceof Unprocessable)) throw error;
      const letter = { topic, ...position, group: this.subscriber.group, reason: error.message };
      const kept = { value: value.toString('utf8', 0, MAX_KEPT_BYTES), truncated: value.length > MAX_KEPT_BYTES };
      const event = { version: 1, ...letter, failedAt: new Date().toISOString(), ...kept };
      await this.bus.publish([{ topic: 'dead-letter', key: key.slice(0, 256), event }]);
      this.runtime.log.error(letter, 'A message went to the dead-letter topic');
      return 'dead-letter';
    }
  }

  /** The reasons quote nothing from the message, which may hold patient details. */
  private eventOf(value: Buffer): Event {
    let json: unknown;
    try {
      json = JSON.parse(new TextDecoder().decode(value));
    } catch {
      throw new Unprocessable('The message is not JSON.');
    }
    const parsed = this.subscriber.schema.safeParse(json);
    if (parsed.success) return parsed.data;
    const faults = parsed.error.issues
      .slice(0, 5)
      .map(({ path, code }) => `${path.join('.') || 'the event'} (${code})`);
    throw new Unprocessable(`The message does not fit the schema: ${faults.join(', ')}.`);
  }
}
