import { TOPICS, type Topic as EventTopic } from '@hilum/core';
import type * as z from 'zod';

export type Topic = EventTopic | 'dead-letter';

export const ALL_TOPICS: readonly Topic[] = [...(Object.keys(TOPICS) as EventTopic[]), 'dead-letter'];

export interface Message {
  topic: Topic;
  /** Chooses the partition. */
  key: string;
  /** Sent as JSON. */
  event: unknown;
}

export interface Subscriber<Event> {
  /** Subscribers of one group share its messages. */
  group: string;
  /** Most urgent first: a waiting message of an earlier topic starts before any of a later one. */
  topics: readonly Topic[];
  schema: z.ZodType<Event>;
  /** The most messages to handle at once. */
  concurrency: number;
  /** To resolve is to acknowledge. What throws is tried again with back-off, unless it is `Unprocessable`. */
  handle: (event: Event, topic: Topic) => Promise<void>;
}

export interface Subscription {
  /** Starts no more messages, and waits for those in hand. */
  stop: () => Promise<void>;
}

/** Delivers each message at least once, in no promised order. */
export interface Bus {
  /** Resolves once every message is safe with the broker. */
  publish: (messages: readonly Message[]) => Promise<void>;
  subscribe: <Event>(subscriber: Subscriber<Event>) => Promise<Subscription>;
  /** Stops every subscription first. */
  close: () => Promise<void>;
}

/** No retry can help this message, so it goes to the dead-letter topic. */
export class Unprocessable extends Error {}
