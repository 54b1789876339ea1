import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

type Owner = { metrics: Registry };

const SECONDS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300];

/** These three give the existing metric of that name, since the embedded set-up's services share one registry. */
export function counter<Label extends string>(
  { metrics }: Owner,
  name: string,
  help: string,
  labelNames: readonly Label[] = [],
): Counter<Label> {
  const known = metrics.getSingleMetric(name);
  return known instanceof Counter ? known : new Counter({ name, help, labelNames, registers: [metrics] });
}

export function gauge<Label extends string>(
  { metrics }: Owner,
  name: string,
  help: string,
  labelNames: readonly Label[] = [],
): Gauge<Label> {
  const known = metrics.getSingleMetric(name) as Gauge<Label> | undefined;
  return known ?? new Gauge({ name, help, labelNames, registers: [metrics] });
}

export function histogram<Label extends string>(
  { metrics }: Owner,
  name: string,
  help: string,
  labelNames: readonly Label[] = [],
  buckets = SECONDS,
): Histogram<Label> {
  const known = metrics.getSingleMetric(name) as Histogram<Label> | undefined;
  return known ?? new Histogram({ name, help, labelNames, buckets, registers: [metrics] });
}
