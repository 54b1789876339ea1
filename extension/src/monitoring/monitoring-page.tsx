import { DRIFT_MIN_IMAGES, type Monitoring, type MonitoringQuery } from '@hilum/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChartColumn } from 'lucide-react';
import { useState, type ReactElement } from 'react';
import { fetchMonitoring } from '../orchestrator/queries.ts';
import { Segments } from '../ui/controls.tsx';
import { counted, rate } from '../ui/format.ts';
import { Failure, Notice } from '../ui/notice.tsx';
import { Chart } from './chart.tsx';
import { Drift } from './drift.tsx';
import * as figures from './figures.ts';
import { dailyBars, dailyLines, rankedBars } from './plots.ts';

const REFRESH_MS = 60_000;
const PERIODS = [7, 30, 90, 365].map((days) => [days, `${days} days`] as const);

const [BLUE, GREY, RED, AMBER, VIOLET] = ['blue', 'grey', 'critical', 'present', 'uncertain'].map(
  (name) => `var(--h-${name})`,
) as [string, string, string, string, string];

const count = (value: number): string => value.toLocaleString();
const seconds = (value: number): string => `${value.toLocaleString(undefined, { maximumSignificantDigits: 2 })} s`;

function Totals({ monitoring }: { monitoring: Monitoring }): ReactElement {
  const { studies, alerts, uncertain, unanalysed, agreement, verdicts } = figures.totals(monitoring);
  const shown = (share?: number): string => (share === undefined ? '–' : rate(share));
  const judged = monitoring.drift.filter(({ index }) => index !== undefined);
  const devices = (cells: Monitoring['drift']): number => new Set(cells.map(({ device }) => device)).size;
  const drifted = devices(judged.filter((cell) => cell.drifted));
  const tiles = [
    ['Studies', count(studies), 'live, in this period'],
    ['Critical or urgent', shown(alerts), 'of analysed studies'],
    ['Uncertain', shown(uncertain), 'of analysed studies'],
    ['Skipped or failed', shown(unanalysed), 'of all studies'],
    ['Flags accepted', shown(agreement), `of ${counted(verdicts, 'verdict')}`],
    [
      'Devices drifted',
      judged.length > 0 ? count(drifted) : '–',
      `of ${devices(judged)} with ${DRIFT_MIN_IMAGES} images`,
    ],
  ];
  return (
    <dl className="h-totals">
      {tiles.map(([name, figure, base]) => (
        <div key={name} className="h-card" data-alarm={name === 'Devices drifted' && drifted > 0}>
          <dt className="h-muted">{name}</dt>
          <dd className="h-figure">{figure}</dd>
          <dd className="h-muted h-small">{base}</dd>
        </div>
      ))}
    </dl>
  );
}

function Charts({ monitoring }: { monitoring: Monitoring }): ReactElement {
  const days = monitoring.days.map(({ day }) => day);
  const noStudies = 'No live study was analysed in this period.';
  return (
    <div className="h-cards">
      <Chart
        title="Volume"
        note="Live studies a day (UTC), by how each first ended."
        empty={noStudies}
        draw={dailyBars}
        days={days}
        data={figures.volume(monitoring)}
        palette={{ Triaged: BLUE, Skipped: GREY, Failed: RED }}
        format={count}
      />
      <Chart
        title="Turnaround"
        note="From a study’s arrival to its result."
        empty={noStudies}
        draw={dailyLines}
        days={days}
        data={figures.turnaround(monitoring)}
        palette={{ Median: BLUE, '95th percentile': AMBER }}
        format={seconds}
      />
      <Chart
        title="Alert and uncertainty rates"
        note="Share of each day’s analysed studies."
        empty={noStudies}
        draw={dailyLines}
        days={days}
        data={figures.dailyRates(monitoring)}
        palette={{ Critical: RED, Urgent: AMBER, Uncertain: VIOLET }}
        format={rate}
      />
      <Chart
        title="Calls by finding"
        note="Share of analysed images."
        empty="No image was analysed in this period."
        draw={rankedBars}
        data={figures.findingRates(monitoring)}
        palette={{ Flagged: AMBER, Uncertain: VIOLET }}
        format={rate}
      />
      <Chart
        title="Agreement with readers"
        note="Verdicts. Readers choose what to judge, so this is not a measure of accuracy."
        empty="No reader has given a verdict in this period."
        draw={rankedBars}
        data={figures.agreement(monitoring)}
        palette={{ Agreed: BLUE, Rejected: RED, Added: AMBER, 'Uncertain, present': VIOLET, 'Uncertain, absent': GREY }}
        format={count}
      />
      <Chart
        title="Skip and failure reasons"
        note="Images that were not analysed."
        empty="No image was skipped, and none failed."
        draw={rankedBars}
        data={figures.reasons(monitoring)}
        palette={{ Skipped: GREY, Failed: RED }}
        format={count}
      />
      <Drift drift={monitoring.drift} />
    </div>
  );
}

export default function MonitoringPage(): ReactElement {
  const [query, setQuery] = useState<MonitoringQuery>({ days: 30 });
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: ['monitoring', query],
    queryFn: () => fetchMonitoring(query),
    staleTime: 0,
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
  });
  const devices = new Set([...(data?.devices ?? []), ...(query.device === undefined ? [] : [query.device])]);
  const isEmpty = data && figures.totals(data).studies + data.findings.length + data.reasons.length === 0;
  return (
    <>
      <div className="h-line h-toolbar">
        <Segments
          label="Period"
          options={PERIODS}
          value={query.days}
          onChange={(days) => setQuery({ ...query, days })}
        />
        <select
          className="h-input"
          aria-label="Device"
          value={query.device ?? ''}
          onChange={({ target }) => setQuery({ ...query, device: target.value || undefined })}
        >
          <option value="">All devices</option>
          {[...devices].map((device) => (
            <option key={device} value={device}>
              {device}
            </option>
          ))}
        </select>
      </div>
      {error && <Failure title="The figures could not be loaded" error={error} retry={refetch} />}
      {!error && !data && <Notice kind="loading" title="Loading figures" />}
      {!error && isEmpty && (
        <Notice kind="empty" icon={ChartColumn} title="No studies in this period">
          Figures appear once studies have been triaged.
        </Notice>
      )}
      {!error && data && !isEmpty && (
        <div className="h-monitoring" aria-busy={isPlaceholderData}>
          <Totals monitoring={data} />
          <Charts monitoring={data} />
        </div>
      )}
    </>
  );
}
