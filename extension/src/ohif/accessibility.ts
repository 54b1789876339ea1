/** What OHIF's own controls lack for a screen reader: names for icon buttons, and roles that fit what they hold. */
const REPAIRS: [selector: string, attribute: string, value: string][] = [
  ['[data-cy="undo-btn"]', 'aria-label', 'Undo'],
  ['[data-cy="redo-btn"]', 'aria-label', 'Redo'],
  ['button[data-cy="undefined-btn"][aria-haspopup="menu"]', 'aria-label', 'More options'],
  ['[data-cy="study-browser-thumbnail"] img', 'alt', ''],
  ['[data-cy^="study-browser-thumbnail"][role="button"], [role="button"][data-orientation]', 'role', 'group'],
];
/** These wrap the real button, and may not carry its state. */
const WRAPPERS = ':is(span, div)[type="button"][aria-expanded]:not([role])';

function repair(): void {
  for (const [selector, attribute, value] of REPAIRS) {
    for (const element of document.querySelectorAll(selector)) element.setAttribute(attribute, value);
  }
  for (const element of document.querySelectorAll(WRAPPERS)) element.removeAttribute('aria-expanded');
}

/** Repairs them as they appear. Returns the function that stops. */
export function repairAccessibility(): () => void {
  let pending: number | undefined;
  const observer = new MutationObserver(() => {
    pending ??= window.setTimeout(() => {
      pending = undefined;
      repair();
    }, 100);
  });
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ['aria-expanded'] });
  repair();
  return () => {
    observer.disconnect();
  };
}
