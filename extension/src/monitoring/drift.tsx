import { DRIFT_LIMIT, DRIFT_MIN_IMAGES, findingLabel, type Monitoring } from '@hilum/core';
import { TriangleAlert } from 'lucide-react';
import { useState, type CSSProperties, type ReactElement } from 'react';
import { Segments } from '../ui/controls.tsx';
import { counted, rate } from '../ui/format.ts';
import { Chart } from './chart.tsx';
import { decileBars } from './plots.ts';

type Cell = Monitoring['drift'][number];

const MEASURES = [
  ['probability', 'Scores'],
  ['entropy', 'Entropy'],
] as const;

function DriftCell({ cell, chosen, choose }: { cell: Cell; chosen: boolean; choose: () => void }): ReactElement {
  const { device, finding, index, drifted } = cell;
  const figure = index?.toFixed(2);
  return (
    <button
      className="h-drift-cell"
      style={{ '--level': Math.min(1, (index ?? 0) / DRIFT_LIMIT) } as CSSProperties}
      data-drifted={drifted}
      aria-pressed={chosen}
      aria-label={`${findingLabel(finding)} on ${device}: ${figure ?? 'too few images'}${drifted ? ', drifted' : ''}`}
      onClick={choose}
    >
      {drifted && <TriangleAlert size={10} />} {figure ?? '–'}
    </button>
  );
}

export function Drift({ drift }: Pick<Monitoring, 'drift'>): ReactElement {
  const [measure, setMeasure] = useState<Cell['measure']>('probability');
  const [choice, setChoice] = useState<Pick<Cell, 'device' | 'finding'>>();
  const cells = drift.filter((cell) => cell.measure === measure);
  const cellAt = (device?: string, finding?: string): Cell | undefined =>
    cells.find((cell) => cell.device === device && cell.finding === finding);
  const worstFirst = cells.toSorted((a, b) => (b.index ?? -1) - (a.index ?? -1));
  const chosen = cellAt(choice?.device, choice?.finding) ?? worstFirst[0];
  const devices = [...new Set(worstFirst.map(({ device }) => device))];
  const findings = [...new Set(cells.map(({ finding }) => finding))];

  return (
    <>
      <section className="h-card" aria-label="Drift by device" data-wide>
        <div className="h-line h-apart">
          <h2>Drift by device</h2>
          <Segments label="Measure" options={MEASURES} value={measure} onChange={setMeasure} />
        </div>
        <p className="h-muted h-small">
          Population stability index against the pack’s reference. Above {DRIFT_LIMIT}, the images have changed and the
          thresholds may no longer hold. A device needs {DRIFT_MIN_IMAGES} images.
        </p>
        {cells.length === 0 ? (
          <p className="h-muted h-no-figures">No image was analysed by a pack that has reference distributions.</p>
        ) : (
          <div className="h-table-frame" data-tall>
            <table className="h-table h-drift">
              <thead>
                <tr>
                  <td />
                  {findings.map((finding) => (
                    <th key={finding} scope="col">
                      <span>{findingLabel(finding)}</span>
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {devices.map((device) => (
                  <tr key={device}>
                    <th scope="row">
                      <bdi>{device}</bdi>
                    </th>
                    {findings.map((finding) => {
                      const cell = cellAt(device, finding);
                      return (
                        <td key={finding}>
                          {cell && <DriftCell cell={cell} chosen={cell === chosen} choose={() => setChoice(cell)} />}
                        </td>
                      );
                    })}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </section>
      {chosen && (
        <Chart
          title={`${findingLabel(chosen.finding)}: ${measure === 'entropy' ? 'entropy' : 'scores'}`}
          note={`${chosen.device}, ${counted(chosen.images, 'image')}${chosen.index === undefined ? ': too few to judge' : ''}.`}
          empty=""
          draw={decileBars}
          data={chosen.shares.map((value, tenth) => ({ at: String(tenth + 1), series: 'This device', value }))}
          palette={{ 'This device': 'var(--h-blue)', Reference: 'var(--h-text)' }}
          format={rate}
        />
      )}
    </>
  );
}
