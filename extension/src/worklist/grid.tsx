import type { WorklistRow } from '@hilum/core';
import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useLayoutEffect, useRef, useState, type ReactElement } from 'react';
import { navigate, studyPath } from '../ohif/host.ts';
import { usePreferences } from '../reading/preferences.ts';
import { retryRow, Row, rowId, toggleRead } from './row.tsx';
import { useKeys } from './use-keys.ts';
import type { Rows } from './use-rows.ts';

/** As in worklist.css. */
const HEIGHTS = { row: 48, heading: 32 };
const COLUMNS = ['Priority', 'Patient', 'AI findings', 'Study', 'Waiting'];
/** The next page is fetched when the last row in view is this near the end. */
const LOOK_AHEAD = 60;
const PAGE_ROWS = 10;

export const GRID_ID = 'hilum-worklist';

interface Cursor {
  studyUid?: string;
  index: number;
  /** The reader expects the study to leave the list, and the cursor to pass to the next. */
  movesOn?: true;
}

export function Grid({ rows, now, hasMore, fetchMore }: Omit<Rows, 'rows'> & { rows: WorklistRow[] }): ReactElement {
  const grid = useRef<HTMLDivElement>(null);
  const findingsHeading = useRef<HTMLDivElement>(null);
  const [findingsRoom, setFindingsRoom] = useState(0);
  useLayoutEffect(() => {
    const heading = findingsHeading.current!;
    const measure = (): void => setFindingsRoom(heading.clientWidth);
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(heading);
    return () => observer.disconnect();
  }, []);
  const findingsHidden = usePreferences((preferences) => preferences.hideUntilAsked);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => grid.current,
    estimateSize: () => HEIGHTS.row,
    overscan: 6,
    scrollMargin: HEIGHTS.heading,
    scrollPaddingStart: HEIGHTS.heading,
  });
  const items = virtualizer.getVirtualItems();

  // The cursor follows its study as the order changes, so that a key never acts on one that has just slid under it.
  // If another reader takes that study, the cursor goes too, and the next move picks up from where it was.
  const [cursor, setCursor] = useState<Cursor>({ index: 0, movesOn: true });
  const followed = rows.findIndex(({ studyUid }) => studyUid === cursor.studyUid);
  const index = followed < 0 ? Math.min(cursor.index, rows.length - 1) : followed;
  const active = followed >= 0 || cursor.movesOn ? rows[index] : undefined;
  if (active && active.studyUid !== cursor.studyUid) setCursor({ studyUid: active.studyUid, index });
  else if (active && index !== cursor.index) setCursor({ ...cursor, index });
  const below = active ? index + 1 : index;

  const moveTo = (wanted: number) => () => {
    const to = Math.max(0, Math.min(rows.length - 1, wanted));
    setCursor({ studyUid: rows[to]?.studyUid, index: to });
    virtualizer.scrollToIndex(to);
    grid.current?.focus();
  };
  const withActive = (action: (row: WorklistRow) => void) => () => {
    if (active) action(active);
  };
  useKeys({
    ArrowDown: moveTo(below),
    j: moveTo(below),
    ArrowUp: moveTo(index - 1),
    k: moveTo(index - 1),
    PageDown: moveTo(index + PAGE_ROWS),
    PageUp: moveTo(index - PAGE_ROWS),
    Home: moveTo(0),
    End: moveTo(rows.length),
    Enter: withActive(({ studyUid }) => navigate(studyPath(studyUid))),
    m: withActive((row) => {
      setCursor({ ...cursor, movesOn: true });
      toggleRead(row);
    }),
    r: withActive(retryRow),
  });

  useEffect(() => {
    if ((items.at(-1)?.index ?? 0) + LOOK_AHEAD >= rows.length) fetchMore();
  });

  return (
    <div
      ref={grid}
      id={GRID_ID}
      className="h-grid"
      role="grid"
      tabIndex={0}
      aria-label="Studies"
      aria-rowcount={hasMore ? -1 : rows.length + 1}
      aria-activedescendant={active && items.some((item) => item.index === index) ? rowId(active.studyUid) : undefined}
    >
      <div role="row" aria-rowindex={1} className="h-row h-headings">
        {COLUMNS.map((column) => (
          <div key={column} role="columnheader" ref={column === 'AI findings' ? findingsHeading : undefined}>
            {column}
          </div>
        ))}
        <div role="columnheader">
          <span className="h-unseen">Actions</span>
        </div>
      </div>
      <div role="rowgroup" style={{ position: 'relative', height: virtualizer.getTotalSize() }}>
        {items.map((item) => {
          const row = rows[item.index]!;
          return (
            <Row
              key={row.studyUid}
              row={row}
              index={item.index}
              top={item.start - HEIGHTS.heading}
              waitedMinutes={Math.floor((now - Date.parse(row.arrivedAt)) / 60_000)}
              active={row === active}
              findingsHidden={findingsHidden}
              findingsRoom={findingsRoom}
            />
          );
        })}
      </div>
    </div>
  );
}
