import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '@hilum/core';
import type { Admin } from 'kafkajs';
import type { Settings } from '../../settings/schema.ts';
import { ALL_TOPICS } from '../bus.ts';
import { causeOf, explained, isUnreachable, kafkaClient } from './client.ts';

async function withAdmin<T>(settings: Settings, work: (admin: Admin, missing: string[]) => Promise<T>): Promise<T> {
  const admin = kafkaClient(settings).admin();
  try {
    await admin.connect();
    const present = new Set(await admin.listTopics());
    const names = ALL_TOPICS.map((topic) => settings.kafkaPrefix + topic);
    return await work(
      admin,
      names.filter((name) => !present.has(name)),
    );
  } catch (error) {
    throw explained(error);
  } finally {
    await admin.disconnect();
  }
}

async function create(admin: Admin, names: string[], settings: Settings, validateOnly: boolean): Promise<void> {
  if (names.length === 0) return;
  const replicationFactor = Math.min(3, (await admin.describeCluster()).brokers.length);
  // By default, a broker acknowledges what only it holds once its followers fall behind.
  const configEntries = replicationFactor === 3 ? [{ name: 'min.insync.replicas', value: '2' }] : [];
  const shape = { numPartitions: settings.kafkaPartitions, replicationFactor, configEntries };
  const topics = names.map((topic) => ({ topic, ...shape }));
  try {
    // Its wait for leaders gives up on a topic that the broker has yet to hear of.
    await admin.createTopics({ topics, validateOnly, waitForLeaders: false });
  } catch (error) {
    if (!/authoriz|policy/i.test(causeOf(error))) throw error;
    throw new UsageError(
      `Kafka does not let this account create topics. Create ${names.join(', ')}, and give it access.`,
    );
  }
}

/** A batch that meets a partition with no leader yet is sent again whole, which repeats its other messages. */
async function awaitLeaders(admin: Admin, topic: string): Promise<void> {
  for (let tries = 0; tries < 25; tries++) {
    if (await admin.fetchTopicOffsets(topic).then(Boolean, isUnreachable)) return;
    await sleep(200);
  }
}

export function createMissingTopics(settings: Settings): Promise<void> {
  return withAdmin(settings, async (admin, missing) => {
    await create(admin, missing, settings, false);
    for (const topic of missing) await awaitLeaders(admin, topic);
  });
}

/** kafkajs gives one error for a refusal and for a coordinator that a new cluster has yet to elect. */
async function checkGroups(admin: Admin, prefix: string): Promise<void> {
  for (let tries = 0; tries < 10; tries++) {
    const asked = ['workers', 'orchestrator-replies'].map((group) => admin.describeGroups([prefix + group]));
    if ((await Promise.allSettled(asked)).some(({ status }) => status === 'fulfilled')) return;
    await sleep(1000);
  }
  throw new UsageError(
    `Kafka names no coordinator for Hilum's consumer groups. Let this account read the groups that start with "${prefix}". The brokers' offsets.topic.replication.factor must not exceed their number.`,
  );
}

/** Changes nothing. */
export function checkTopics(settings: Settings): Promise<string> {
  return withAdmin(settings, async (admin, missing) => {
    // This asks each broker, at the address that it advertises.
    await admin.listGroups();
    await create(admin, missing, settings, true);
    await checkGroups(admin, settings.kafkaPrefix);
    return missing.length === 0
      ? 'Connected; every topic exists.'
      : `Connected; ${missing.length} topics will be created.`;
  });
}
