import { findingLabel, type Monitoring } from '@hilum/core';
import { capitalised } from '../ui/format.ts';

/** One bar segment or point. */
export interface Datum {
  /** A day (YYYY-MM-DD) or a row's label. */
  at: string;
  series: string;
  value: number;
}

type Day = Monitoring['days'][number];

const sum = <T>(items: readonly T[], valueOf: (item: T) => number): number =>
  items.reduce((total, item) => total + valueOf(item), 0);
const share = (part: number, whole: number): number | undefined => (whole > 0 ? part / whole : undefined);

function data(at: string, values: Record<string, number | undefined>): Datum[] {
  return Object.entries(values).flatMap(([series, value]) => (value === undefined ? [] : { at, series, value }));
}

const analysed = ({ priority }: Day): number => priority.critical + priority.urgent + priority.routine;
const alerted = ({ priority }: Day): number => priority.critical + priority.urgent;

export function totals({
  days,
  findings,
}: Monitoring): Record<'studies' | 'verdicts', number> &
  Record<'alerts' | 'uncertain' | 'unanalysed' | 'agreement', number | undefined> {
  const studies = sum(days, ({ triaged, skipped, failed }) => triaged + skipped + failed);
  const accepted = sum(findings, ({ readers }) => readers.accepted);
  const verdicts = accepted + sum(findings, ({ readers }) => readers.rejected);
  return {
    studies,
    verdicts,
    alerts: share(sum(days, alerted), sum(days, analysed)),
    uncertain: share(
      sum(days, ({ uncertain }) => uncertain),
      sum(days, analysed),
    ),
    unanalysed: share(
      sum(days, ({ skipped, failed }) => skipped + failed),
      studies,
    ),
    agreement: share(accepted, verdicts),
  };
}

export function volume({ days }: Monitoring): Datum[] {
  return days.flatMap(({ day, triaged, skipped, failed }) =>
    data(day, { Triaged: triaged, Skipped: skipped, Failed: failed }),
  );
}

export function turnaround({ days }: Monitoring): Datum[] {
  return days.flatMap(({ day, turnaround }) =>
    data(day, { Median: turnaround?.median, '95th percentile': turnaround?.p95 }),
  );
}

export function dailyRates({ days }: Monitoring): Datum[] {
  return days.flatMap((day) => {
    const of = (count: number): number | undefined => share(count, analysed(day));
    return data(day.day, {
      Critical: of(day.priority.critical),
      Urgent: of(day.priority.urgent),
      Uncertain: of(day.uncertain),
    });
  });
}

export function reasons({ reasons }: Monitoring): Datum[] {
  return reasons.flatMap(({ status, code, count }) =>
    data(capitalised(code.replaceAll('-', ' ')), { [capitalised(status)]: count }),
  );
}

export function findingRates({ findings }: Monitoring): Datum[] {
  return findings.flatMap(({ name, images, present, uncertain }) =>
    data(findingLabel(name), { Flagged: share(present, images), Uncertain: share(uncertain, images) }),
  );
}

export function agreement({ findings }: Monitoring): Datum[] {
  return findings
    .flatMap(({ name, readers }) =>
      data(findingLabel(name), {
        Agreed: readers.accepted + readers.agreedAbsent,
        Rejected: readers.rejected,
        Added: readers.added,
        'Uncertain, present': readers.uncertainPresent,
        'Uncertain, absent': readers.uncertainAbsent,
      }),
    )
    .filter(({ value }) => value > 0);
}
