import { useEffect } from 'react';

const MOVES = /^(Arrow|Page|j$|k$)/;

/** Runs an action on its key, anywhere on the page, unless the focused control has a use for that key. */
export function useKeys(actions: Partial<Record<string, () => void>>): void {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
      const action = actions[key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      const takesKey = key === 'Enter' ? 'input, select, button, a' : 'input[type=search], select';
      if (event.target instanceof Element && event.target.matches(takesKey)) return;
      event.preventDefault();
      if (!event.repeat || MOVES.test(key)) action();
    };
    document.addEventListener('keydown', onKeyDown);
    return () => document.removeEventListener('keydown', onKeyDown);
  }, [actions]);
}
