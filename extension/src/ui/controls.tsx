import type { ReactElement } from 'react';
import { usePreferences } from '../reading/preferences.ts';

interface SegmentsProps<Value> {
  label: string;
  options: readonly (readonly [Value, string])[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Segments<Value>({ label, options, value, onChange }: SegmentsProps<Value>): ReactElement {
  return (
    <div className="h-segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={String(option)} aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function HideUntilAsked(): ReactElement {
  const checked = usePreferences((preferences) => preferences.hideUntilAsked);
  return (
    <label className="h-line h-muted">
      {/* OHIF's keys stop at any input that lacks this class. */}
      <input
        type="checkbox"
        role="switch"
        className="h-switch mousetrap"
        checked={checked}
        onChange={() => usePreferences.setState({ hideUntilAsked: !checked })}
      />
      Hide AI findings until I ask
    </label>
  );
}
