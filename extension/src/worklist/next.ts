import type { WorklistRow } from '@hilum/core';
import { navigate, paths, studyPath } from '../ohif/host.ts';
import { fetchWorklist } from '../orchestrator/queries.ts';
import { useFilter } from './filter.ts';

const MAX_PAGE = 1000;

/** Studies skipped since the reader was last at the list, and whether each was critical then. */
const skipped = new Map<string, boolean>();

export function forgetSkipped(): void {
  skipped.clear();
}

function isOffered({ studyUid, priority }: WorklistRow): boolean {
  return !skipped.has(studyUid) || (priority === 'critical' && !skipped.get(studyUid));
}

/**
 * Opens the first unread study under the list's filter, or the list if none is left. A critical one is never filtered
 * out. A reader who has gone elsewhere meanwhile is left there.
 */
export async function openNext({ skipping, after }: { skipping?: string; after?: Promise<void> } = {}): Promise<void> {
  const from = location.href;
  await after;
  const limit = Math.min(MAX_PAGE, skipped.size + 2);
  const [critical, filtered] = await Promise.all([
    fetchWorklist({ view: 'unread', priority: 'critical', limit }),
    fetchWorklist({ ...useFilter.getState(), view: 'unread', limit }),
  ]);
  if (location.href !== from) return;
  const rows = [...critical.rows, ...filtered.rows];
  if (skipping) skipped.set(skipping, rows.find(({ studyUid }) => studyUid === skipping)?.priority === 'critical');
  const next = rows.find(isOffered);
  navigate(next ? studyPath(next.studyUid) : paths.list);
}
