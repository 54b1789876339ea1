import { findingKey, findingLabel, type WorklistCounts, type WorklistRow } from '@hilum/core';
import { Search } from 'lucide-react';
import { useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactElement } from 'react';
import { triageRules } from '../orchestrator/queries.ts';
import { usePreferences } from '../reading/preferences.ts';
import { Segments } from '../ui/controls.tsx';
import { capitalised } from '../ui/format.ts';
import { clearFilter, isNarrowed, useFilter } from './filter.ts';
import { GRID_ID } from './grid.tsx';
import { useKeys } from './use-keys.ts';

const TYPING_PAUSE_MS = 200;

const FACETS = [
  ['priority', 'critical'],
  ['priority', 'urgent'],
  ['priority', 'routine'],
  ['flag', 'uncertain'],
  ['flag', 'overdue'],
  ['state', 'pending'],
  ['state', 'skipped'],
  ['state', 'failed'],
] as const;

function SearchBox(): ReactElement {
  const text = useFilter((filter) => filter.text ?? '');
  const [typed, setTyped] = useState(text);
  const box = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => box.current?.select() });
  useEffect(() => {
    if (document.activeElement !== box.current) setTyped(text);
  }, [text]);
  useEffect(() => {
    const timer = setTimeout(() => useFilter.setState({ text: typed.trim() || undefined }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const toResults = (event: KeyboardEvent): void => {
    if (!['Enter', 'ArrowDown', 'Escape'].includes(event.key)) return;
    event.preventDefault();
    if (event.key === 'Escape') setTyped('');
    useFilter.setState({ text: (event.key !== 'Escape' && typed.trim()) || undefined });
    box.current?.blur();
    document.getElementById(GRID_ID)?.focus();
  };
  return (
    <label className="h-search">
      <Search size={14} />
      <input
        ref={box}
        type="search"
        className="h-input"
        aria-label="Search"
        placeholder="Name, ID or accession"
        autoComplete="off"
        spellCheck={false}
        maxLength={200}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={toResults}
      />
      {!typed && <kbd aria-hidden>/</kbd>}
    </label>
  );
}

/** The pack decides the findings, so the choice grows from those that the rules and the rows name. */
const knownFindings = new Map<string, string>();

function FindingChoice({ rows }: { rows?: WorklistRow[] }): ReactElement {
  const chosen = useFilter((filter) => filter.finding ?? '');
  const names = useMemo(() => {
    const named = new Set(triageRules().map(({ finding }) => finding));
    for (const { findings } of rows ?? []) for (const { name } of findings) named.add(name);
    for (const name of named) if (!knownFindings.has(findingKey(name))) knownFindings.set(findingKey(name), name);
    return [...knownFindings.values()].sort();
  }, [rows]);
  return (
    <select
      className="h-input"
      aria-label="Finding"
      value={chosen}
      onChange={({ target }) => useFilter.setState({ finding: target.value || undefined })}
    >
      <option value="">Any finding</option>
      {names.map((name) => (
        <option key={name} value={name}>
          {findingLabel(name)}
        </option>
      ))}
    </select>
  );
}

export function FilterBar({ counts, rows }: { counts?: WorklistCounts; rows?: WorklistRow[] }): ReactElement {
  const filter = useFilter();
  const findingsHidden = usePreferences((preferences) => preferences.hideUntilAsked);
  const tally = counts && filter.view === 'unread' ? { ...counts, ...counts.priority, ...counts.state } : undefined;
  const views = [
    ['unread', counts ? `Unread ${counts.unread.toLocaleString()}` : 'Unread'],
    ['read', 'Read'],
    ['all', 'All'],
  ] as const;
  return (
    <div className="h-filters">
      <Segments label="View" options={views} value={filter.view} onChange={(view) => useFilter.setState({ view })} />
      <SearchBox />
      <div className="h-line h-facets" role="group" aria-label="Filters">
        {FACETS.map(([field, value]) => {
          const on = filter[field] === value;
          return (
            <button
              key={value}
              className="h-facet"
              data-tone={tally?.[value] ? value : undefined}
              aria-pressed={on}
              onClick={() => useFilter.setState({ [field]: on ? undefined : value })}
            >
              {capitalised(value)} {tally && <b>{tally[value].toLocaleString()}</b>}
            </button>
          );
        })}
      </div>
      {!findingsHidden && <FindingChoice rows={rows} />}
      {isNarrowed(filter) && (
        <button className="h-button" data-variant="ghost" onClick={() => clearFilter()}>
          Clear
        </button>
      )}
    </div>
  );
}
