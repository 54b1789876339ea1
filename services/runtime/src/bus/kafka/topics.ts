import { UsageError } from '@hilum/core';
import type { Admin } from 'kafkajs';
import type { Settings } from '../../settings/schema.ts';
import { ALL_TOPICS } from '../bus.ts';
import { causeOf, explained, kafkaClient } from './client.ts';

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
    throw error instanceof UsageError ? error : explained(error);
  } finally {
    await admin.disconnect();
  }
}

async function create(admin: Admin, names: string[], settings: Settings, validateOnly: boolean): Promise<void> {
  if (names.length === 0) return;
  const replicationFactor = Math.min(3, (await admin.describeCluster()).brokers.length);
  const topics = names.map((topic) => ({ topic, numPartitions: settings.kafkaPartitions, replicationFactor }));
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

export function createMissingTopics(settings: Settings): Promise<void> {
  return withAdmin(settings, (admin, missing) => create(admin, missing, settings, false));
}

/** Changes nothing. */
export function checkTopics(settings: Settings): Promise<string> {
  return withAdmin(settings, async (admin, missing) => {
    await create(admin, missing, settings, true);
    return missing.length === 0
      ? 'Connected; every topic exists.'
      : `Connected; ${missing.length} topics will be created.`;
  });
}
