import { gauge } from '../../operations/metrics.ts';
import { backOff, pause } from '../../operations/repeat.ts';
import type { Runtime } from '../../operations/runtime.ts';
import type { Bus, Subscriber, Subscription } from '../bus.ts';
import { Dispatcher } from '../dispatcher.ts';
import { explained, isClusterFault } from './client.ts';
import { Session } from './session.ts';

/** A subscriber's place in its consumer group: one session after another, and the probes that watch them. */
export class GroupMember<Event> implements Subscription {
  private readonly dispatcher: Dispatcher<Event>;
  private readonly leaving = new AbortController();
  private readonly ended: Promise<void>;
  private session: Session | undefined;
  private joined = false;
  private failures = 0;
  /** When it last sent a heartbeat, or found that the cluster was to blame. */
  private excusedAt = performance.now();

  constructor(
    private readonly runtime: Runtime,
    bus: Pick<Bus, 'publish'> & { prepare: () => Promise<void> },
    private readonly subscriber: Subscriber<Event>,
  ) {
    this.dispatcher = new Dispatcher(runtime, bus, subscriber, (topic) => this.session?.take(topic));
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
    this.session?.end();
    await this.ended;
  }

  private setJoined(joined: boolean): void {
    this.joined = joined;
    const up = gauge(this.runtime, 'hilum_consumer_up', 'Whether the consumer is in its group', ['group']);
    up.set({ group: this.subscriber.group }, Number(joined));
  }

  private async supervise(prepare: () => Promise<void>): Promise<void> {
    const { group, topics } = this.subscriber;
    const onMessages = (): void => {
      this.dispatcher.wake();
    };
    const onJoin = (): void => {
      this.setJoined(true);
      this.dispatcher.wake();
    };
    const onHeartbeat = (): void => {
      this.excusedAt = performance.now();
      this.failures = 0;
    };
    this.setJoined(false);
    do {
      this.session = new Session(this.runtime, { group, topics, prepare, onJoin, onHeartbeat, onMessages });
      const error = await this.session.run();
      this.setJoined(false);
      if (!error) continue;
      if (isClusterFault(error)) this.excusedAt = performance.now();
      const cause = explained(error).message;
      this.runtime.log.warn({ group, failures: ++this.failures, cause }, 'The consumer will start again');
    } while (await pause(backOff(this.failures, { longest: 5000 }), this.leaving.signal));
  }
}
