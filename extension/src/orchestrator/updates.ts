import { worklistUpdateSchema, type WorklistRow } from '@hilum/core';
import { create } from 'zustand';
import { countsQuery, queryClient, sendReadMark, sendRetry, sessionQuery, studyQuery } from './queries.ts';

const RECONNECT_MS = 3000;
const RECOUNT_MS = 500;
/** Past this, fetching the list afresh is cheaper than laying the changes over it. */
const MAX_CHANGED_ROWS = 5000;

interface Updates {
  connection: 'connecting' | 'live' | 'lost';
  /** Rows that may be newer than the fetched pages, by study. */
  changed: ReadonlyMap<string, WorklistRow>;
  /** The study that this reader last marked as read, so that they can take it back. */
  lastRead?: WorklistRow;
}

export const useUpdates = create<Updates>(() => ({ connection: 'connecting', changed: new Map() }));

let refetching: Promise<void> | undefined;
let recount: number | undefined;

async function refetch(): Promise<void> {
  const superseded = useUpdates.getState().changed;
  queryClient.removeQueries({ queryKey: ['worklist'], type: 'inactive' });
  await queryClient.cancelQueries({ queryKey: ['worklist'] });
  await queryClient.invalidateQueries({
    predicate: ({ queryKey, state }) =>
      queryKey[0] === 'worklist' || queryKey[0] === 'study' || state.status === 'error',
  });
  useUpdates.setState(({ changed }) => ({
    changed: new Map([...changed].filter(([studyUid, row]) => superseded.get(studyUid) !== row)),
  }));
}

function applyRows(rows: WorklistRow[]): void {
  const changed = new Map(useUpdates.getState().changed);
  for (const row of rows) {
    if (row.revision <= (changed.get(row.studyUid)?.revision ?? -1)) continue;
    changed.set(row.studyUid, row);
    void queryClient.invalidateQueries({ queryKey: studyQuery(row.studyUid).queryKey });
  }
  useUpdates.setState({ changed });
  if (changed.size > MAX_CHANGED_ROWS) refetching ??= refetch().finally(() => (refetching = undefined));

  recount ??= window.setTimeout(() => {
    recount = undefined;
    void queryClient.invalidateQueries({ queryKey: countsQuery.queryKey });
    void queryClient.invalidateQueries({ queryKey: ['worklist', 'search'] });
  }, RECOUNT_MS);
}

export async function markRead(studyUid: string, read: boolean): Promise<void> {
  const row = await sendReadMark(studyUid, read);
  applyRows([row]);
  useUpdates.setState({ lastRead: read ? row : undefined });
}

export async function retry(studyUid: string): Promise<void> {
  applyRows([await sendRetry(studyUid)]);
}

let stream: EventSource | undefined;
let reconnect: number | undefined;

/** A browser allows six connections to one host, so a hidden tab gives up its stream. */
function connect(): void {
  stream?.close();
  clearTimeout(reconnect);
  if (document.hidden) return;
  stream = new EventSource('/api/worklist/updates');
  stream.onmessage = ({ data }: MessageEvent<string>) => {
    const update = worklistUpdateSchema.parse(JSON.parse(data));
    useUpdates.setState({ connection: 'live' });
    if (update.type === 'rows') applyRows(update.rows);
    else void refetch();
  };
  stream.onerror = () => {
    stream?.close();
    reconnect = window.setTimeout(() => {
      useUpdates.setState({ connection: 'lost' });
      // A stream does not say why it failed. This call finds out whether the sign-in has ended.
      void queryClient.prefetchQuery({ ...sessionQuery, staleTime: 0 });
      connect();
    }, RECONNECT_MS);
  };
}

export function followUpdates(): void {
  if (stream) return;
  document.addEventListener('visibilitychange', connect);
  connect();
}
