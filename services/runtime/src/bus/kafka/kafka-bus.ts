import { messageOf, UsageError } from '@hilum/core';
import kafkajs, { type Kafka, type Producer } from 'kafkajs';
import type { Runtime } from '../../operations/runtime.ts';
import type { Bus, Message, Subscriber, Subscription } from '../bus.ts';
import { explained, kafkaClient } from './client.ts';
import { GroupMember } from './group-member.ts';
import { createMissingTopics } from './topics.ts';

const ALL_REPLICAS = -1;

export class KafkaBus implements Bus {
  private readonly kafka: Kafka;
  private readonly members: Subscription[] = [];
  private preparing: Promise<void> | undefined;
  private producer: Promise<Producer> | undefined;

  private constructor(private readonly runtime: Runtime) {
    this.kafka = kafkaClient(runtime.settings);
  }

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
    if (messages.length === 0) return;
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
      await producer.disconnect();
      throw explained(error);
    }
  }

  subscribe<Event>(subscriber: Subscriber<Event>): Promise<Subscription> {
    const member = new GroupMember(this.runtime, this.kafka, this, subscriber);
    this.members.push(member);
    return Promise.resolve({ stop: () => member.stop() });
  }

  async close(): Promise<void> {
    await Promise.all(this.members.map((member) => member.stop()));
    const producer = await this.producer?.catch(() => undefined);
    await producer?.disconnect();
  }

  private connectedProducer(): Promise<Producer> {
    const connect = async (): Promise<Producer> => {
      await this.prepare();
      const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
      const producer = this.kafka.producer({ allowAutoTopicCreation: false, createPartitioner });
      await producer.connect();
      return producer;
    };
    return (this.producer ??= connect().catch((error: unknown) => {
      this.producer = undefined;
      throw error;
    }));
  }
}
