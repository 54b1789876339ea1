import type { WorklistRow } from '@hilum/core';
import { useInfiniteQuery } from '@tanstack/react-query';
import { useEffect, useMemo, useReducer } from 'react';
import { fetchWorklist } from '../orchestrator/queries.ts';
import { useUpdates } from '../orchestrator/updates.ts';
import { currentRows, type Filter } from './rows.ts';

/** The first page is small, so that it is quick. */
const PAGE_SIZES = { first: 100, later: 1000 };
const TICK_MS = 15_000;

/** A workstation's clock may be wrong, so waiting times are counted by the server's. */
let clockOffset = 0;

export interface Rows {
  /** Undefined until the first page has come. */
  rows?: WorklistRow[];
  error: Error | null;
  now: number;
  hasMore: boolean;
  fetchMore: () => void;
  refetch: () => unknown;
}

export function useRows(filter: Filter): Rows {
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey: ['worklist', filter.text ? 'search' : 'rows', filter],
    initialPageParam: undefined as string | undefined,
    queryFn: async ({ pageParam: after }) => {
      const page = await fetchWorklist({ ...filter, after, limit: after ? PAGE_SIZES.later : PAGE_SIZES.first });
      clockOffset = Date.parse(page.now) - Date.now();
      return page;
    },
    getNextPageParam: ({ next }) => next,
    structuralSharing: false,
  });
  const changed = useUpdates((updates) => updates.changed);
  const rows = useMemo(() => data && currentRows(data.pages, changed, filter), [data, changed, filter]);

  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, TICK_MS);
    return () => clearInterval(timer);
  }, []);

  const fetchMore = (): void => {
    if (hasNextPage && !isFetching && !error) void fetchNextPage();
  };
  return { rows, error, now: Date.now() + clockOffset, hasMore: hasNextPage, fetchMore, refetch };
}
