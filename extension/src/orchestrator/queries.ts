import {
  DEFAULT_RULES,
  monitoringSchema,
  sessionSchema,
  studySchema,
  worklistCountsSchema,
  worklistPageSchema,
  worklistRowSchema,
} from '@hilum/core';
import type { Monitoring, MonitoringQuery, Session, Study, TriageRule } from '@hilum/core';
import type { WorklistPage, WorklistRow, WorklistSearch } from '@hilum/core';
import { QueryClient, queryOptions, type QueryFilters, type UseQueryOptions } from '@tanstack/react-query';
import pLimit from 'p-limit';
import { hasOrchestrator } from '../ohif/host.ts';
import { ApiError, call } from './api.ts';

export const queryClient = new QueryClient({
  defaultOptions: {
    // The update stream says when something has changed. A hospital's network may well count as offline.
    queries: { staleTime: Infinity, retry: false, networkMode: 'always' },
  },
});

/** Invalidating alone lets a query's first fetch run on, and would keep its answer, which may be from before the change. */
export async function refresh(filters: QueryFilters): Promise<void> {
  await queryClient.cancelQueries(filters);
  await queryClient.invalidateQueries(filters);
}

export const sessionQuery = queryOptions({
  queryKey: ['session'],
  queryFn: (): Promise<Session> => call(sessionSchema, 'GET', 'session'),
  gcTime: Infinity,
});

/** For failures that do not say why: if the sign-in has ended, this call sends the reader to sign in again. */
export function checkSignIn(): void {
  if (hasOrchestrator()) queryClient.query({ ...sessionQuery, staleTime: 0 }).catch(() => undefined);
}

export function readerId(): string | undefined {
  return queryClient.getQueryData(sessionQuery.queryKey)?.user.id;
}

export const countsQuery = queryOptions({
  queryKey: ['worklist', 'counts'],
  queryFn: () => call(worklistCountsSchema, 'GET', 'worklist/counts'),
});

/** The site's rules, where they are known. */
export function triageRules(): readonly TriageRule[] {
  return queryClient.getQueryData(sessionQuery.queryKey)?.rules ?? DEFAULT_RULES;
}

export const studyRoute = (studyUid: string): string => `studies/${encodeURIComponent(studyUid)}`;

async function fetchStudy(studyUid: string): Promise<Study | null> {
  try {
    return await call(studySchema, 'GET', studyRoute(studyUid));
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

/** Null for a study that the orchestrator has not seen. */
export function studyQuery(studyUid: string): UseQueryOptions<Study | null> {
  return { queryKey: ['study', studyUid], queryFn: () => fetchStudy(studyUid), gcTime: 10_000 };
}

export function knownStudy(studyUid: string): Study | null | undefined {
  return queryClient.getQueryData(studyQuery(studyUid).queryKey);
}

export function fetchWorklist(search: Partial<WorklistSearch>): Promise<WorklistPage> {
  return call(worklistPageSchema, 'POST', 'worklist/search', search);
}

export function fetchMonitoring({ days, device }: MonitoringQuery): Promise<Monitoring> {
  const query = new URLSearchParams({ days: String(days), ...(device !== undefined && { device }) });
  return call(monitoringSchema, 'GET', `monitoring?${query.toString()}`);
}

/** Quick key presses must reach the server in the order in which they were made. */
const inTurn = pLimit(1);

export function sendReadMark(studyUid: string, read: boolean): Promise<WorklistRow> {
  return inTurn(() => call(worklistRowSchema, read ? 'PUT' : 'DELETE', `${studyRoute(studyUid)}/read`));
}

export function sendRetry(studyUid: string): Promise<WorklistRow> {
  return call(worklistRowSchema, 'POST', `${studyRoute(studyUid)}/retry`);
}
