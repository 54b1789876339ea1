import { messageOf } from '@hilum/core';
import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import { collectDefaultMetrics, Registry } from 'prom-client';
import type { Settings } from '../settings/schema.ts';
import { within } from './deadline.ts';
import { Probes } from './probes.ts';

export interface Runtime {
  readonly settings: Settings;
  readonly log: Logger;
  readonly metrics: Registry;
  readonly probes: Probes;
  /** Steps run one by one, the last added first. */
  onStop: (name: string, stop: () => unknown) => void;
  stop: () => Promise<void>;
}

/** Logs are lines of JSON on standard error. */
export function createRuntime(service: string, settings: Settings, logs?: DestinationStream): Runtime {
  const log = pino(
    {
      level: settings.logLevel,
      base: { service },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      // A database driver's error carries the query's parameters, which hold patient details.
      serializers: { err: messageOf, error: messageOf },
    },
    logs ?? destination({ fd: 2, sync: true }),
  );
  const steps: { name: string; stop: () => unknown }[] = [];
  const probes = new Probes(log);
  let stopped: Promise<void> | undefined;
  probes.ready('running', () => {
    if (stopped) throw new Error('The service is stopping.');
  });

  const runSteps = async (): Promise<void> => {
    for (let step = steps.pop(); step; step = steps.pop()) {
      try {
        await step.stop();
      } catch (error) {
        log.warn({ step: step.name, cause: messageOf(error) }, 'A part did not stop cleanly');
      }
    }
  };
  return {
    settings,
    log,
    metrics: new Registry(),
    probes,
    onStop: (name, stop) => void steps.push({ name, stop }),
    stop: () => (stopped ??= runSteps()),
  };
}

/** Gives the process to the runtime: its metrics, and SIGTERM or SIGINT to drain and exit. A second signal ends it at once. */
export function drainOnSignal(runtime: Runtime): void {
  const signals = ['SIGTERM', 'SIGINT'] as const;
  const drain = (signal: string): void => {
    for (const each of signals) process.off(each, drain);
    runtime.log.info({ signal }, 'Draining');
    within(runtime.settings.drainTimeout, runtime.stop()).then(
      () => {
        runtime.log.info('Stopped');
        process.exit(0);
      },
      () => {
        runtime.log.error('The drain timed out. Unfinished work was not acknowledged, and will be done again');
        process.exit(1);
      },
    );
  };
  for (const signal of signals) process.on(signal, drain);
  collectDefaultMetrics({ register: runtime.metrics, eventLoopMonitoringPrecision: 100 });
}

/** Starts a service as this process. If the start fails, what it had opened is closed so that the process can exit. */
export async function runService(
  service: string,
  settings: Settings,
  start: (runtime: Runtime) => Promise<unknown>,
): Promise<void> {
  const runtime = createRuntime(service, settings);
  drainOnSignal(runtime);
  try {
    await start(runtime);
  } catch (error) {
    await runtime.stop();
    throw error;
  }
}
