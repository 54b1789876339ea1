import {
  DECILES,
  DRIFT_LIMIT,
  DRIFT_MEASURES,
  DRIFT_MIN_IMAGES,
  stabilityIndex,
  type Monitoring,
  type MonitoringQuery,
} from '@hilum/core';
import { groups, sum } from 'd3-array';
import { DAY_MS, dayOf } from '../days.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { driftKind, TURNAROUND_STEP } from './tallies.ts';

interface Count {
  /** The day, the device or the kind, whichever was asked for. */
  part: string;
  name: string;
  bin: string;
  count: number;
}

function daysOf({ days }: MonitoringQuery): string[] {
  return Array.from({ length: days }, (_, index) => dayOf(Date.now() - (days - 1 - index) * DAY_MS));
}

function countsOf(
  ledger: Ledger,
  query: MonitoringQuery,
  kind: string,
  by: 'day' | 'device' | 'kind',
): Promise<Count[]> {
  const device = query.device === undefined ? [] : [query.device];
  return ledger.rows<Count>(
    `SELECT ${by} AS part, name, bin, sum(count) AS count FROM tallies
     WHERE kind = ? AND day BETWEEN ? AND ? ${device.length > 0 ? 'AND device = ?' : ''} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
    [kind, daysOf(query)[0]!, dayOf(Date.now()), ...device],
  );
}

function total(counts: readonly Count[], field: 'name' | 'bin', value: string): number {
  return sum(counts, (each) => (each[field] === value ? each.count : 0));
}

function turnaroundOf(counts: readonly Count[]): Monitoring['days'][number]['turnaround'] {
  const bins = counts.filter(({ name }) => name === 'turnaround').sort((a, b) => Number(a.bin) - Number(b.bin));
  const quantile = (share: number): number => {
    let left = share * sum(bins, ({ count }) => count);
    const { bin } = bins.find(({ count }) => (left -= count) <= 0)!;
    return Number((TURNAROUND_STEP ** Number(bin) / 1000).toPrecision(3));
  };
  return bins.length > 0 ? { median: quantile(0.5), p95: quantile(0.95) } : undefined;
}

function dayFigures(day: string, counts: readonly Count[]): Monitoring['days'][number] {
  const of = (name: string): number => total(counts, 'name', name);
  return {
    day,
    triaged: of('triaged'),
    skipped: of('skipped'),
    failed: of('failed'),
    priority: { critical: of('critical'), urgent: of('urgent'), routine: of('routine') },
    uncertain: of('uncertain'),
    turnaround: turnaroundOf(counts),
  };
}

function findingFigures(name: string, counts: readonly Count[]): Monitoring['findings'][number] {
  const of = (bin: string): number => total(counts, 'bin', bin);
  return {
    name,
    images: of('present') + of('uncertain') + of('absent'),
    present: of('present'),
    uncertain: of('uncertain'),
    readers: {
      accepted: of('present present'),
      rejected: of('present absent'),
      added: of('absent present'),
      agreedAbsent: of('absent absent'),
      uncertainPresent: of('uncertain present'),
      uncertainAbsent: of('uncertain absent'),
    },
  };
}

export async function driftOf(ledger: Ledger, query: MonitoringQuery): Promise<Monitoring['drift']> {
  const [last] = await ledger.rows<{ packDigest: string }>(
    'SELECT "packDigest" FROM studies WHERE "packDigest" IS NOT NULL ORDER BY "arrivedAt" DESC LIMIT 1',
  );
  if (!last) return [];
  const drift: Monitoring['drift'] = [];
  for (const measure of DRIFT_MEASURES) {
    const counts = await countsOf(ledger, query, driftKind(measure, last.packDigest), 'device');
    for (const [device, ofDevice] of groups(counts, ({ part }) => part)) {
      for (const [finding, bins] of groups(ofDevice, ({ name }) => name)) {
        const deciles = Array.from({ length: DECILES }, (_, decile) => total(bins, 'bin', String(decile)));
        const images = sum(deciles);
        const index = images >= DRIFT_MIN_IMAGES ? stabilityIndex(deciles) : undefined;
        const shares = deciles.map((count) => count / images);
        drift.push({ device, finding, measure, images, shares, index, drifted: (index ?? 0) > DRIFT_LIMIT });
      }
    }
  }
  return drift;
}

export async function monitoringOf(ledger: Ledger, query: MonitoringQuery): Promise<Monitoring> {
  const byDay = new Map(groups(await countsOf(ledger, query, 'study', 'day'), ({ part }) => part));
  const reasons = await countsOf(ledger, query, 'reason', 'kind');
  const calls = [
    ...(await countsOf(ledger, query, 'call', 'kind')),
    ...(await countsOf(ledger, query, 'verdict', 'kind')),
  ];
  const devices = await ledger.rows<{ device: string }>(
    `SELECT DISTINCT device FROM tallies WHERE kind IN ('call', 'reason') AND day >= ? ORDER BY 1`,
    [daysOf(query)[0]!],
  );
  return {
    devices: devices.map(({ device }) => device),
    days: daysOf(query).map((day) => dayFigures(day, byDay.get(day) ?? [])),
    reasons: reasons
      .map(({ name, bin, count }) => ({ status: bin as 'skipped' | 'failed', code: name, count }))
      .sort((a, b) => b.count - a.count),
    findings: groups(calls, ({ name }) => name).map(([name, counts]) => findingFigures(name, counts)),
    drift: await driftOf(ledger, query),
  };
}
