import * as Plot from '@observablehq/plot';
import type { Datum } from './figures.ts';

/** Each series' colour, in the legend's order. */
export type Palette = Record<string, string>;

export interface Drawing {
  data: Datum[];
  palette: Palette;
  format: (value: number) => string;
  /** The period, for a plot by day. */
  days: string[];
  width: number;
}

const HEIGHT = 200;
const BAR_HEIGHT = 21;
const DAY_MS = 86_400_000;
const TIP = { fill: 'hsl(var(--popover))', stroke: 'hsl(var(--input))' };
const DAY = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });

const colours = (palette: Palette): Plot.ScaleOptions => ({
  domain: Object.keys(palette),
  range: Object.values(palette),
});
const dateOf = ({ at }: Datum): Date => new Date(at);

/** Counts get whole ticks only, however few there are. */
function valueAxis({ data, format }: Drawing): Plot.ScaleOptions {
  const whole = data.every(({ value }) => Number.isInteger(value));
  const tickFormat = (value: number): string => (whole && !Number.isInteger(value) ? '' : format(value));
  return { label: null, grid: true, zero: true, nice: true, ticks: 4, tickSize: 0, tickFormat };
}

function byDay(drawing: Drawing, marks: Plot.Markish[], shift: number): Element {
  const { days, width, palette } = drawing;
  const every = Math.ceil(days.length / Math.max(2, Math.floor(width / 90)));
  const domain = [days[0]!, days.at(-1)!].map((day, end) => new Date(Date.parse(day) + (end - 0.5 + shift) * DAY_MS));
  const ticks = days
    .filter((_, at) => (days.length - 1 - at) % every === 0)
    .map((day) => new Date(Date.parse(day) + shift * DAY_MS));
  return Plot.plot({
    width,
    height: HEIGHT,
    marginLeft: 48,
    marginRight: 24,
    marginTop: 10,
    color: colours(palette),
    x: { type: 'utc', label: null, domain, ticks, tickFormat: (date: Date) => DAY.format(date) },
    y: valueAxis(drawing),
    marks,
  });
}

const titled =
  ({ format }: Drawing, place: (datum: Datum) => string) =>
  (datum: Datum) =>
    `${place(datum)}\n${datum.series}: ${format(datum.value)}`;
const dayOf = (datum: Datum): string => DAY.format(dateOf(datum));

export function dailyBars(drawing: Drawing): Element {
  const title = titled(drawing, dayOf);
  const inset = drawing.width > 6 * drawing.days.length ? undefined : 0;
  return byDay(
    drawing,
    [Plot.rectY(drawing.data, { x: dateOf, interval: 'day', inset, y: 'value', fill: 'series', title, tip: TIP })],
    0.5,
  );
}

/** A day with no figure breaks the line, which would otherwise hide an outage. */
function withGaps({ data, days, palette }: Drawing): Datum[] {
  return Object.keys(palette).flatMap((series) => {
    const values = new Map(data.filter((datum) => datum.series === series).map(({ at, value }) => [at, value]));
    return days.map((at) => ({ at, series, value: values.get(at) ?? NaN }));
  });
}

export function dailyLines(drawing: Drawing): Element {
  const channels = { x: dateOf, y: 'value' };
  return byDay(
    drawing,
    [
      Plot.lineY(withGaps(drawing), { ...channels, z: 'series', stroke: 'series' }),
      Plot.dot(drawing.data, {
        ...channels,
        fill: 'series',
        r: drawing.data.length > 200 ? 1 : 2.5,
        title: titled(drawing, dayOf),
        tip: TIP,
      }),
    ],
    0,
  );
}

export function rankedBars(drawing: Drawing): Element {
  const { data, width, palette } = drawing;
  const title = titled(drawing, ({ at }) => at);
  return Plot.plot({
    width,
    height: 30 + BAR_HEIGHT * new Set(data.map(({ at }) => at)).size,
    marginLeft: 130,
    marginTop: 0,
    color: colours(palette),
    x: valueAxis(drawing),
    y: { label: null, tickSize: 0, padding: 0.3 },
    marks: [
      Plot.barX(data, {
        y: 'at',
        x: 'value',
        fill: 'series',
        order: Object.keys(palette),
        sort: { y: '-x', reduce: 'max' },
        title,
        tip: TIP,
      }),
    ],
  });
}

/** A device's share of images in each tenth of the reference, against the even share that no drift would give. */
export function decileBars(drawing: Drawing): Element {
  const { data, width, palette } = drawing;
  return Plot.plot({
    width,
    height: HEIGHT,
    marginLeft: 48,
    marginTop: 10,
    marginBottom: 36,
    color: colours(palette),
    x: {
      type: 'band',
      domain: data.map(({ at }) => at),
      label: 'Tenth of the reference, lowest to highest',
      tickSize: 0,
    },
    y: valueAxis(drawing),
    marks: [
      Plot.barY(data, {
        x: 'at',
        y: 'value',
        fill: 'series',
        title: titled(drawing, ({ at }) => `Tenth ${at}`),
        tip: TIP,
      }),
      Plot.ruleY([1 / data.length], { stroke: palette.Reference, strokeDasharray: '4 3' }),
    ],
  });
}
