import type { Consumer, Kafka } from 'kafkajs';
import { within } from '../../operations/deadline.ts';
import { gauge } from '../../operations/metrics.ts';
import { backOff, pause } from '../../operations/repeat.ts';
import type { Runtime } from '../../operations/runtime.ts';
import type { Bus, Subscriber, Subscription, Topic } from '../bus.ts';
import { Dispatcher, type Taken } from '../dispatcher.ts';
import { Assignment } from './assignment.ts';
import { causeOf, isUnreachable } from './client.ts';

const COMMIT_EVERY_MS = 500;
const FAREWELL_MS = 5000;
/** A topic is not fetched while this many of its messages wait here, and is again at half of it. */
const MAX_BACKLOG = 1000;

/**
 * One consumer, replaced whenever it crashes. The fetch loop only queues messages, so it keeps up its heartbeats
 * however slow the work is, and a live message is fetched however long the back-fill's queue.
 */
export class GroupMember<Event> implements Subscription {
  private readonly dispatcher: Dispatcher<Event>;
  private readonly leaving = new AbortController();
  private readonly ended: Promise<void>;
  private assignment = new Assignment();
  private resumes = new Map<Topic, () => void>();
  private joined = false;
  private failures = 0;
  /** When it last sent a heartbeat, or found that the broker was to blame. */
  private excusedAt = performance.now();

  constructor(
    private readonly runtime: Runtime,
    private readonly kafka: Kafka,
    bus: Pick<Bus, 'publish'> & { prepare: () => Promise<void> },
    private readonly subscriber: Subscriber<Event>,
  ) {
    this.dispatcher = new Dispatcher(runtime, bus, subscriber, (topic) => this.take(topic));
    const silentFor = (sessions: number): boolean =>
      !this.leaving.signal.aborted &&
      performance.now() - this.excusedAt > sessions * runtime.settings.kafkaSessionTimeout;
    runtime.probes.ready(`bus:${subscriber.group}:joined`, () => {
      if (!this.joined || silentFor(2)) throw new Error('The consumer is not in its group.');
    });
    runtime.probes.live(`bus:${subscriber.group}:alive`, () => {
      if (silentFor(4)) throw new Error('The consumer has died, though the broker is not known to be down.');
    });
    this.ended = this.supervise(bus.prepare);
  }

  async stop(): Promise<void> {
    await this.dispatcher.stop();
    this.leaving.abort();
    await this.ended;
  }

  private take(topic: Topic): Taken | undefined {
    if (this.assignment.backlog(topic) < MAX_BACKLOG / 2) {
      this.resumes.get(topic)?.();
      this.resumes.delete(topic);
    }
    return this.assignment.take(topic);
  }

  private setJoined(joined: boolean): void {
    this.joined = joined;
    const up = gauge(this.runtime, 'hilum_consumer_up', 'Whether the consumer is in its group', ['group']);
    up.set({ group: this.subscriber.group }, Number(joined));
  }

  private async supervise(prepare: () => Promise<void>): Promise<void> {
    const { kafkaPrefix, kafkaSessionTimeout } = this.runtime.settings;
    const { group } = this.subscriber;
    do {
      this.setJoined(false);
      const consumer = this.kafka.consumer({
        groupId: kafkaPrefix + group,
        sessionTimeout: kafkaSessionTimeout,
        rebalanceTimeout: kafkaSessionTimeout,
        heartbeatInterval: Math.min(1000, kafkaSessionTimeout / 3),
        maxWaitTimeInMs: 500,
        maxBytesPerPartition: 2 ** 17,
        allowAutoTopicCreation: false,
        retry: { retries: 2, initialRetryTime: 100, restartOnFailure: () => Promise.resolve(false) },
      });
      try {
        await this.consume(consumer, prepare);
      } catch (error) {
        if (isUnreachable(error)) this.excusedAt = performance.now();
        this.runtime.log.warn(
          { group, failures: ++this.failures, cause: causeOf(error) },
          'The consumer will start again',
        );
      }
      this.setJoined(false);
      this.assignment = new Assignment();
      this.resumes = new Map();
      await within(FAREWELL_MS, consumer.disconnect()).catch(() => undefined);
    } while (await pause(backOff(this.failures, { longest: 5000 }), this.leaving.signal));
  }

  /** Resolves on leaving, and rejects on a crash. */
  private async consume(consumer: Consumer, prepare: () => Promise<void>): Promise<void> {
    const commit = (): Promise<void> =>
      within(
        FAREWELL_MS,
        this.assignment.commit((offsets) => consumer.commitOffsets(offsets)),
      ).catch((error: unknown) => {
        this.runtime.log.debug({ cause: causeOf(error) }, 'A commit failed, so some messages may come again');
      });
    const crash = new AbortController();
    const { CRASH, GROUP_JOIN, HEARTBEAT, REBALANCING } = consumer.events;
    consumer.on(CRASH, ({ payload }) => {
      crash.abort(payload.error);
    });
    consumer.on(REBALANCING, () => void commit());
    consumer.on(GROUP_JOIN, () => {
      // Each partition now starts again from its last commit.
      this.assignment = new Assignment();
      this.setJoined(true);
      this.dispatcher.wake();
    });
    consumer.on(HEARTBEAT, () => {
      this.excusedAt = performance.now();
      this.failures = 0;
    });

    this.join(consumer, prepare).catch((error: unknown) => {
      crash.abort(error);
    });
    while (!crash.signal.aborted && (await pause(COMMIT_EVERY_MS, this.leaving.signal))) await commit();
    crash.signal.throwIfAborted();
    await commit();
  }

  private async join(consumer: Consumer, prepare: () => Promise<void>): Promise<void> {
    const topics = new Map(this.subscriber.topics.map((topic) => [this.runtime.settings.kafkaPrefix + topic, topic]));
    await prepare();
    await consumer.connect();
    await consumer.subscribe({ topics: [...topics.keys()], fromBeginning: true });
    if (!this.leaving.signal.aborted) {
      await consumer.run({
        autoCommit: false,
        eachBatch: ({ batch }) => {
          const topic = topics.get(batch.topic)!;
          this.assignment.add(topic, batch);
          if (this.assignment.backlog(topic) >= MAX_BACKLOG) {
            consumer.pause([{ topic: batch.topic }]);
            this.resumes.set(topic, () => {
              if (consumer.paused().length > 0) consumer.resume([{ topic: batch.topic }]);
            });
          }
          this.dispatcher.wake();
          return Promise.resolve();
        },
      });
    }
    if (this.leaving.signal.aborted) await consumer.disconnect();
  }
}
