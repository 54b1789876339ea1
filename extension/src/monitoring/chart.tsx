import { Table2 } from 'lucide-react';
import { useEffect, useRef, useState, type ReactElement } from 'react';
import type { Drawing } from './plots.ts';

interface ChartProps extends Omit<Drawing, 'width' | 'days'> {
  title: string;
  note: string;
  /** Said when there is nothing to draw. */
  empty: string;
  days?: string[];
  draw: (drawing: Drawing) => Element;
}

function Figure({ title, draw, data, palette, format, days = [] }: ChartProps): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = frame.current!;
    let drawnWidth = 0;
    const observer = new ResizeObserver(() => {
      if (element.clientWidth === drawnWidth) return;
      drawnWidth = element.clientWidth;
      // Drawing changes the height, which may not happen while sizes are being reported.
      requestAnimationFrame(() => {
        const plot = draw({ data, palette, format, days, width: drawnWidth });
        plot.ariaHidden = 'true';
        element.replaceChildren(plot);
      });
    });
    observer.observe(element);
    return () => observer.disconnect();
  });
  return (
    <div
      ref={frame}
      className="h-plot"
      role="img"
      aria-label={`Plot: ${title}. The same figures can be shown as a table.`}
    />
  );
}

function Figures({ title, data, format }: ChartProps): ReactElement {
  const series = [...new Set(data.map((datum) => datum.series))];
  const values = new Map(data.map((datum) => [`${datum.at}/${datum.series}`, format(datum.value)]));
  return (
    <div className="h-table-frame" tabIndex={0} role="group" aria-label={title}>
      <table className="h-table">
        <thead>
          <tr>
            <td />
            {series.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...new Set(data.map(({ at }) => at))].map((at) => (
            <tr key={at}>
              <th scope="row">{at}</th>
              {series.map((name) => (
                <td key={name}>{values.get(`${at}/${name}`) ?? '–'}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Chart(props: ChartProps): ReactElement {
  const { title, note, empty, data, palette } = props;
  const [asTable, setAsTable] = useState(false);
  return (
    <section className="h-card" aria-label={title}>
      <div className="h-line h-apart">
        <h2>{title}</h2>
        {data.length > 0 && (
          <button
            className="h-button"
            data-variant="ghost"
            aria-label="Show as a table"
            title="Show as a table"
            aria-pressed={asTable}
            onClick={() => setAsTable(!asTable)}
          >
            <Table2 size={14} />
          </button>
        )}
      </div>
      <p className="h-muted h-small">{note}</p>
      {data.length === 0 && <p className="h-muted h-no-figures">{empty}</p>}
      {data.length > 0 && asTable && <Figures {...props} />}
      {data.length > 0 && !asTable && (
        <>
          <ul className="h-legend h-small">
            {Object.entries(palette).map(([series, colour]) => (
              <li key={series}>
                <i style={{ background: colour }} /> {series}
              </li>
            ))}
          </ul>
          <Figure {...props} />
        </>
      )}
    </section>
  );
}
