import { worklistUpdateSchema, type WorklistRow } from '@hilum/core';
import { EventSource, type FetchLike } from 'eventsource';
import { create } from 'zustand';
import { credentials, orchestratorUrl } from './api.ts';
import { checkSignIn, countsQuery, queryClient, refresh, sendReadMark, sendRetry, studyQuery } from './queries.ts';
import { saveVerdicts } from './verdicts.ts';

const RECONNECT_MS = 2000;
/** The server sends a heartbeat every 20 seconds. */
const SILENCE_MS = 45_000;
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
  await refresh({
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
    void refresh({ queryKey: studyQuery(row.studyUid).queryKey });
  }
  useUpdates.setState({ changed });
  if (changed.size > MAX_CHANGED_ROWS) refetching ??= refetch().finally(() => (refetching = undefined));

  recount ??= window.setTimeout(() => {
    recount = undefined;
    void refresh({ queryKey: countsQuery.queryKey });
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

let following = false;
let stream: EventSource | undefined;
let giveUp: number | undefined;

/** Unless the server is heard from first. A connection can die, as when a laptop sleeps, and never say so. */
function reconnectIn(milliseconds: number): void {
  clearTimeout(giveUp);
  giveUp = window.setTimeout(() => {
    useUpdates.setState({ connection: 'lost' });
    checkSignIn();
    connect();
  }, milliseconds);
}

/** The browser's own EventSource can neither send a token nor show the server's heartbeats. */
const fetchStream: FetchLike = async (url, init) => {
  const response = await fetch(url, { ...init, headers: { ...init.headers, ...credentials() } });
  const heard = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, onward) {
      reconnectIn(SILENCE_MS);
      onward.enqueue(bytes);
    },
  });
  return response.ok ? new Response(response.body?.pipeThrough(heard), response) : response;
};

/** A browser allows six connections to one host, so a hidden tab gives up its stream. */
function connect(): void {
  stream?.close();
  clearTimeout(giveUp);
  if (document.hidden) return;
  reconnectIn(SILENCE_MS);
  stream = new EventSource(orchestratorUrl('/api/worklist/updates'), { fetch: fetchStream });
  stream.onmessage = ({ data }: MessageEvent<string>) => {
    const update = worklistUpdateSchema.parse(JSON.parse(data));
    useUpdates.setState({ connection: 'live' });
    if (update.type === 'rows') applyRows(update.rows);
    else void refetch();
  };
  stream.onerror = () => {
    stream?.close();
    reconnectIn(RECONNECT_MS);
  };
}

export function followUpdates(): void {
  if (following) return;
  following = true;
  saveVerdicts();
  document.addEventListener('visibilitychange', connect);
  connect();
}
