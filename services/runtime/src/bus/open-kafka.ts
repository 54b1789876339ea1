import type { Runtime } from '../operations/runtime.ts';
import type { Settings } from '../settings/schema.ts';
import type { Bus } from './bus.ts';

/** The bus closes with the runtime. */
export async function openKafkaBus(runtime: Runtime): Promise<Bus> {
  const { KafkaBus } = await import('./kafka/kafka-bus.ts');
  const bus = await KafkaBus.open(runtime);
  runtime.onStop('bus', () => bus.close());
  return bus;
}

export async function checkKafka(settings: Settings): Promise<string> {
  const { checkTopics } = await import('./kafka/topics.ts');
  return checkTopics(settings);
}
