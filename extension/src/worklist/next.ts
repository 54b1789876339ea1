import { navigate, paths, studyPath } from '../ohif/host.ts';
import { fetchWorklist } from '../orchestrator/queries.ts';
import { useFilter } from './filter.ts';

const MAX_PAGE = 1000;

/** Studies left unread since the reader was last at the list, which "next" must not offer again. */
const passed = new Set<string>();

export function forgetPassed(): void {
  passed.clear();
}

/** Opens the first unread study under the list's filter, or the list if none is left. A critical one is never filtered out. */
export async function openNext(leaving?: string): Promise<void> {
  if (leaving) passed.add(leaving);
  const limit = Math.min(MAX_PAGE, passed.size + 1);
  const pages = await Promise.all([
    fetchWorklist({ view: 'unread', priority: 'critical', limit }),
    fetchWorklist({ ...useFilter.getState(), view: 'unread', limit }),
  ]);
  const next = pages.flatMap(({ rows }) => rows).find(({ studyUid }) => !passed.has(studyUid));
  navigate(next ? studyPath(next.studyUid) : paths.list);
}
