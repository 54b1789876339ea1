import { byReadingOrder, findingKey, type WorklistPage, type WorklistRow, type WorklistSearch } from '@hilum/core';

export type Filter = Omit<WorklistSearch, 'limit' | 'after'>;

function matches(row: WorklistRow, { view, priority, state, flag, finding }: Filter): boolean {
  const inView = { unread: row.lane === 'live' && !row.read, read: Boolean(row.read), all: true }[view];
  return (
    inView &&
    (!priority || row.priority === priority) &&
    (!state || row.state === state) &&
    (!flag || row[flag]) &&
    (!finding || row.findings.some(({ name }) => findingKey(name) === findingKey(finding)))
  );
}

const newestFirst = (a: WorklistRow, b: WorklistRow): number => byReadingOrder({ ...b, rank: 0 }, { ...a, rank: 0 });

/** Lays the rows that have changed over the pages that were fetched, as the server would now list them. */
export function currentRows(
  pages: readonly Pick<WorklistPage, 'rows' | 'next'>[],
  changed: ReadonlyMap<string, WorklistRow>,
  filter: Filter,
): WorklistRow[] {
  const latest = new Map<string, WorklistRow>();
  const offer = (row: WorklistRow): void => {
    if (row.revision > (latest.get(row.studyUid)?.revision ?? -1)) latest.set(row.studyUid, row);
  };
  for (const page of pages) page.rows.forEach(offer);
  // Only the server can match a search, so there a change updates a row but adds none.
  for (const row of changed.values()) if (!filter.text || latest.has(row.studyUid)) offer(row);

  const order = filter.view === 'unread' ? byReadingOrder : newestFirst;
  const lastPage = pages.at(-1);
  const lastFetched = lastPage?.next === undefined ? undefined : lastPage.rows.at(-1);
  return [...latest.values()]
    .filter((row) => matches(row, filter) && (!lastFetched || order(row, lastFetched) <= 0))
    .sort(order);
}
