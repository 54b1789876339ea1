import type { Consumer } from 'kafkajs';
import { within } from '../../operations/deadline.ts';
import { pause } from '../../operations/repeat.ts';
import type { Runtime } from '../../operations/runtime.ts';
import type { Topic } from '../bus.ts';
import type { Taken } from '../dispatcher.ts';
import { Assignment } from './assignment.ts';
import { causeOf, kafkaClient, METADATA_MAX_AGE_MS } from './client.ts';

const COMMIT_EVERY_MS = 500;
const FAREWELL_MS = 5000;
/** A topic is not fetched while this many of its messages wait here, and is again at half of it. */
const MAX_BACKLOG = 1000;

export interface SessionOwner {
  group: string;
  topics: readonly Topic[];
  prepare: () => Promise<void>;
  onJoin: () => void;
  onHeartbeat: () => void;
  onMessages: () => void;
}

/**
 * The life of one consumer. The fetch loop only queues messages, so it keeps up its heartbeats however slow the work is,
 * and a live message is fetched however long the back-fill's queue.
 */
export class Session {
  private readonly consumer: Consumer;
  private readonly ending = new AbortController();
  private readonly paused = new Set<Topic>();
  private assignment = new Assignment();
  private failure: Error | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly owner: SessionOwner,
  ) {
    const { kafkaPrefix, kafkaSessionTimeout } = runtime.settings;
    this.consumer = kafkaClient(runtime.settings).consumer({
      groupId: kafkaPrefix + owner.group,
      sessionTimeout: kafkaSessionTimeout,
      rebalanceTimeout: kafkaSessionTimeout,
      heartbeatInterval: Math.min(1000, kafkaSessionTimeout / 3),
      maxWaitTimeInMs: 500,
      maxBytesPerPartition: 2 ** 17,
      metadataMaxAge: METADATA_MAX_AGE_MS,
      allowAutoTopicCreation: false,
      retry: { restartOnFailure: () => Promise.resolve(false) },
    });
  }

  /** Gives the error that ended it, if one did. */
  async run(): Promise<Error | undefined> {
    this.listen();
    this.join().catch((error: unknown) => {
      this.end(error as Error);
    });
    while (await pause(COMMIT_EVERY_MS, this.ending.signal)) await this.commit();
    await this.commit();
    await within(FAREWELL_MS, this.consumer.disconnect()).catch(() => undefined);
    return this.failure;
  }

  end(failure?: Error): void {
    if (!this.ended) this.failure = failure;
    this.ending.abort();
  }

  get ended(): boolean {
    return this.ending.signal.aborted;
  }

  take(topic: Topic): Taken | undefined {
    if (this.ended) return undefined;
    if (this.assignment.backlog(topic) < MAX_BACKLOG / 2 && this.paused.delete(topic)) {
      this.consumer.resume([{ topic: this.nameOf(topic) }]);
    }
    return this.assignment.take(topic);
  }

  private nameOf(topic: Topic): string {
    return this.runtime.settings.kafkaPrefix + topic;
  }

  private async commit(): Promise<void> {
    const committing = this.assignment.commit((offsets) => this.consumer.commitOffsets(offsets));
    await within(FAREWELL_MS, committing).catch((error: unknown) => {
      this.runtime.log.debug({ cause: causeOf(error) }, 'A commit failed, so some messages may come again');
    });
  }

  private listen(): void {
    const { consumer, owner } = this;
    const { CRASH, FETCH_START, GROUP_JOIN, HEARTBEAT, REBALANCING, REQUEST_TIMEOUT, STOP } = consumer.events;
    let fetching = false;
    consumer.on(FETCH_START, () => (fetching = true));
    consumer.on(REBALANCING, () => {
      fetching = false;
      void this.commit();
    });
    consumer.on(GROUP_JOIN, () => {
      // When a leader moves, kafkajs joins again with its fetches from other brokers still under way. One of those would
      // set the new position past the messages that wait here, and they would never come again.
      if (fetching) this.end();
      if (this.ended) return;
      // Each partition now starts again from its last commit.
      this.assignment = new Assignment();
      owner.onJoin();
    });
    consumer.on(HEARTBEAT, owner.onHeartbeat);
    // It would go on asking a coordinator that has lost its power.
    consumer.on(REQUEST_TIMEOUT, ({ payload: { broker } }) => {
      this.end(Object.assign(new Error(`${broker} did not answer.`), { name: 'KafkaJSRequestTimeoutError' }));
    });
    consumer.on(STOP, () => {
      this.paused.clear();
    });
    consumer.on(CRASH, ({ payload }) => {
      this.end(payload.error);
    });
  }

  private async join(): Promise<void> {
    const { consumer, owner, ending } = this;
    const topics = new Map(owner.topics.map((topic) => [this.nameOf(topic), topic]));
    await owner.prepare();
    await consumer.connect();
    await consumer.subscribe({ topics: [...topics.keys()], fromBeginning: true });
    if (!this.ended) {
      await consumer.run({
        autoCommit: false,
        eachBatch: ({ batch }) => {
          if (this.ended) return Promise.resolve();
          const topic = topics.get(batch.topic)!;
          this.assignment.add(topic, batch);
          if (this.assignment.backlog(topic) >= MAX_BACKLOG) {
            consumer.pause([{ topic: batch.topic }]);
            this.paused.add(topic);
          }
          owner.onMessages();
          return Promise.resolve();
        },
      });
    }
    // A consumer that is told to disconnect while it joins carries on.
    if (ending.signal.aborted) await consumer.disconnect();
  }
}
