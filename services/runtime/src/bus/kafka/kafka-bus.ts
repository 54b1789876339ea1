import { messageOf, UsageError } from '@hilum/core';
import kafkajs, { type Producer } from 'kafkajs';
import type { Runtime } from '../../operations/runtime.ts';
import type { Bus, Message, Subscriber, Subscription } from '../bus.ts';
import { explained, kafkaClient, METADATA_MAX_AGE_MS } from './client.ts';
import { GroupMember } from './group-member.ts';
import { createMissingTopics } from './topics.ts';

const ALL_REPLICAS = -1;
/** A broker refuses over 1 MB for one partition at once. Only requests for images, of under 1 kB, come in such numbers. */
const MAX_BATCH = 500;

export class KafkaBus implements Bus {
  private readonly members: Subscription[] = [];
  private preparing: Promise<void> | undefined;
  private producer: Promise<Producer> | undefined;

  private constructor(private readonly runtime: Runtime) {}

  /** A refused login fails the start. A broker that is down does not, so that the worklist can still be read. */
  static async open(runtime: Runtime): Promise<KafkaBus> {
    const bus = new KafkaBus(runtime);
    await bus.connectedProducer().catch((error: unknown) => {
      if (error instanceof UsageError) throw error;
      runtime.log.warn({ cause: messageOf(error) }, 'Starting without Kafka, which will be tried again');
    });
    return bus;
  }

  /** Runs before each new connection, since a topic may have been deleted. */
  readonly prepare = (): Promise<void> =>
    (this.preparing ??= createMissingTopics(this.runtime.settings).finally(() => (this.preparing = undefined)));

  async publish(messages: readonly Message[]): Promise<void> {
    for (let at = 0; at < messages.length; at += MAX_BATCH) await this.send(messages.slice(at, at + MAX_BATCH));
  }

  subscribe<Event>(subscriber: Subscriber<Event>): Promise<Subscription> {
    const member = new GroupMember(this.runtime, this, subscriber);
    this.members.push(member);
    return Promise.resolve({ stop: () => member.stop() });
  }

  async close(): Promise<void> {
    await Promise.all(this.members.map((member) => member.stop()));
    const producer = await this.producer?.catch(() => undefined);
    await producer?.disconnect();
  }

  private async send(messages: readonly Message[]): Promise<void> {
    const topicMessages = [...new Set(messages.map(({ topic }) => topic))].map((topic) => ({
      topic: this.runtime.settings.kafkaPrefix + topic,
      messages: messages
        .filter((each) => each.topic === topic)
        .map(({ key, event }) => ({ key, value: JSON.stringify(event) })),
    }));
    const connected = this.connectedProducer();
    const producer = await connected;
    try {
      await producer.sendBatch({ topicMessages, acks: ALL_REPLICAS });
    } catch (error) {
      if (this.producer === connected) this.producer = undefined;
      throw explained(error);
    } finally {
      // A send that was still being retried may have connected it again.
      if (this.producer !== connected) producer.disconnect().catch(() => undefined);
    }
  }

  private connectedProducer(): Promise<Producer> {
    const connect = async (): Promise<Producer> => {
      await this.prepare();
      const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
      const producer = kafkaClient(this.runtime.settings).producer({
        allowAutoTopicCreation: false,
        createPartitioner,
        metadataMaxAge: METADATA_MAX_AGE_MS,
      });
      await producer.connect();
      return producer;
    };
    return (this.producer ??= connect().catch((error: unknown) => {
      this.producer = undefined;
      throw error;
    }));
  }
}
