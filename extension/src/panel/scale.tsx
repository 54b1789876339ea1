import { probabilityLabel, spreadLabel, type Finding } from '@hilum/core';
import type { CSSProperties, ReactElement } from 'react';

/** A square root, because a rare finding's whole band lies within a few per cent of zero. */
const at = (probability: number): number => 100 * Math.sqrt(Math.min(1, Math.max(0, probability)));

const span = (from: number, to: number): CSSProperties => ({ left: `${at(from)}%`, width: `${at(to) - at(from)}%` });

export function Scale({ finding }: { finding: Finding }): ReactElement {
  const { probability, std, threshold, band } = finding;
  const description =
    `Probability ${probabilityLabel(probability)}, spread ${spreadLabel(std)} points. ` +
    `Threshold ${probabilityLabel(threshold)}; uncertain from ${probabilityLabel(band.low)} to ${probabilityLabel(band.high)}.`;
  return (
    <div className="h-scale" role="img" aria-label={description} title={description}>
      <span className="h-scale-band" style={span(band.low, band.high)} />
      <span className="h-scale-threshold" style={{ left: `${at(threshold)}%` }} />
      <span className="h-scale-spread" style={span(probability - std, probability + std)} />
      <span className="h-scale-point" style={{ left: `${at(probability)}%` }} />
    </div>
  );
}
