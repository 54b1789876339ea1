import { probabilityLabel, type Finding } from '@hilum/core';
import type { ReactElement } from 'react';

const FAMILY_NAMES: Partial<Record<string, string>> = { head: 'Network', forest: 'Forest', xgboost: 'XGBoost' };

export function Members({ finding: { members, band } }: { finding: Finding }): ReactElement {
  const parts = Object.keys(members).map((key) => key.split('/'));
  const [names, families] = [0, 1].map((part) => [...new Set(parts.map((key) => key[part] ?? ''))]) as [
    string[],
    string[],
  ];
  return (
    <table className="h-members h-small">
      <caption>
        Uncertain band {probabilityLabel(band.low)} to {probabilityLabel(band.high)}.<br />
        Each model’s own score, before calibration:
      </caption>
      <thead>
        <tr>
          <td />
          {families.map((family) => (
            <th key={family} scope="col">
              {FAMILY_NAMES[family] ?? family}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {names.map((name) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {families.map((family) => {
              const score = members[`${name}/${family}`];
              return <td key={family}>{score === undefined ? '–' : probabilityLabel(score)}</td>;
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
