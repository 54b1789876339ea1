import type { WorklistSearch } from '@hilum/core';
import { create } from 'zustand';
import type { Filter } from './rows.ts';

/** Held in memory: it lasts from list to study and back, and a name that was searched for goes in no URL or store. */
export const useFilter = create<Filter>(() => ({ view: 'unread' }));

export function isNarrowed({ priority, state, flag, finding, text }: Filter): boolean {
  return Boolean(priority ?? state ?? flag ?? finding ?? text);
}

export function clearFilter(view: WorklistSearch['view'] = useFilter.getState().view): void {
  useFilter.setState({ view }, true);
}
