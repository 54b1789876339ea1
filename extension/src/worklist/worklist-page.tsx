import { useQuery } from '@tanstack/react-query';
import { CheckCheck, CircleAlert, EyeOff, SearchX, TriangleAlert, WifiOff } from 'lucide-react';
import { useEffect, type ReactElement } from 'react';
import { attempt } from '../ohif/host.ts';
import { countsQuery, sessionQuery } from '../orchestrator/queries.ts';
import { useUpdates } from '../orchestrator/updates.ts';
import { HideUntilAsked } from '../ui/controls.tsx';
import { counted, personName } from '../ui/format.ts';
import { Banner, Failure, Notice } from '../ui/notice.tsx';
import { FilterBar } from './filter-bar.tsx';
import { clearFilter, isNarrowed, useFilter } from './filter.ts';
import { Grid } from './grid.tsx';
import { forgetSkipped, openNext } from './next.ts';
import { toggleRead } from './row.tsx';
import type { Filter } from './rows.ts';
import { AddFilesButton, DropTarget } from './uploads.tsx';
import { useKeys } from './use-keys.ts';
import { useRows } from './use-rows.ts';

const KEYS = [
  ['↑ ↓', 'move'],
  ['Enter', 'open'],
  ['M', 'mark read'],
] as const;

function Empty({ filter, uploads }: { filter: Filter; uploads?: boolean }): ReactElement {
  if (isNarrowed(filter)) {
    const action = (
      <div className="h-line">
        <button className="h-button" onClick={() => clearFilter()}>
          Clear filters
        </button>
        {filter.view !== 'all' && (
          <button className="h-button" onClick={() => useFilter.setState({ view: 'all' })}>
            Look in all studies
          </button>
        )}
      </div>
    );
    return (
      <Notice
        kind="empty"
        icon={SearchX}
        title={`No ${filter.view === 'all' ? '' : filter.view} study matches`}
        action={action}
      />
    );
  }
  if (filter.view === 'read') return <Notice kind="empty" title="No study has been marked as read" />;
  return (
    <Notice
      kind="empty"
      icon={filter.view === 'unread' ? CheckCheck : undefined}
      title={filter.view === 'unread' ? 'Nothing is waiting' : 'No studies yet'}
    >
      New studies appear here as they arrive.{uploads && ' You can also drop DICOM files on this page.'}
    </Notice>
  );
}

export function WorklistPage(): ReactElement {
  const filter = useFilter();
  const list = useRows(filter);
  const { rows, error } = list;
  const session = useQuery(sessionQuery).data;
  const counts = useQuery(countsQuery).data;
  const connection = useUpdates((updates) => updates.connection);
  const lastRead = useUpdates((updates) => updates.lastRead);

  const readNext = (): void => attempt('The next study could not be opened', openNext());
  const undo = (): void => {
    if (lastRead) toggleRead(lastRead);
  };
  useEffect(forgetSkipped, []);
  useKeys({ n: readNext, u: undo });

  const critical = counts?.priority.critical ?? 0;
  const listedCritical = rows?.filter(
    ({ priority, read, lane }) => priority === 'critical' && lane === 'live' && !read,
  ).length;
  const hidesCritical =
    (isNarrowed(filter) || filter.view === 'read') &&
    listedCritical !== undefined &&
    listedCritical < critical &&
    filter.priority !== 'critical';

  return (
    <>
      <div className="h-line h-apart h-toolbar">
        <FilterBar counts={counts} rows={rows} />
        <button
          className="h-button"
          data-variant="primary"
          aria-keyshortcuts="N"
          disabled={!counts?.unread}
          onClick={readNext}
        >
          Read next <kbd aria-hidden>N</kbd>
        </button>
      </div>
      {connection === 'lost' && rows && (
        <Banner icon={WifiOff}>The server cannot be reached, so this list may be out of date. Reconnecting…</Banner>
      )}
      {connection !== 'lost' && error && rows && (
        <Banner icon={CircleAlert}>
          The list may be incomplete. {error.message}{' '}
          <button className="h-inline" onClick={() => void list.refetch()}>
            Try again
          </button>
        </Banner>
      )}
      {session?.shadow && (
        <Banner icon={EyeOff}>
          Shadow mode: results are recorded here, and nothing is sent to the archive or the RIS.
        </Banner>
      )}
      {hidesCritical && (
        <Banner icon={TriangleAlert}>
          {counted(critical, 'critical study is', 'critical studies are')} unread.{' '}
          <button className="h-inline" onClick={() => clearFilter('unread')}>
            Show the whole list
          </button>
        </Banner>
      )}
      <div className="h-sheet">
        {!rows && error && <Failure title="The reading list could not be loaded" error={error} retry={list.refetch} />}
        {!rows && !error && <Notice kind="loading" title="Loading the reading list" />}
        {rows?.length === 0 && !list.hasMore && <Empty filter={filter} uploads={session?.uploads} />}
        {rows && (rows.length > 0 || list.hasMore) && <Grid key={JSON.stringify(filter)} {...list} rows={rows} />}
      </div>
      <div className="h-line h-status h-small">
        {KEYS.map(([key, action]) => (
          <span key={key} className="h-muted">
            <kbd>{key}</kbd> {action}
          </span>
        ))}
        <span className="h-line h-last-read" role="status">
          {lastRead && (
            <>
              <span className="h-clipped">
                Marked as read: <bdi>{personName(lastRead.patient.name) || 'No name'}</bdi>
              </span>
              <button className="h-button" data-variant="ghost" aria-keyshortcuts="U" onClick={undo}>
                Undo <kbd aria-hidden>U</kbd>
              </button>
            </>
          )}
        </span>
        <HideUntilAsked />
        {session?.uploads && <AddFilesButton />}
      </div>
      {session?.uploads && <DropTarget />}
    </>
  );
}
