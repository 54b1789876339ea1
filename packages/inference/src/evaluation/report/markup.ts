import { parseHTML } from 'linkedom';

/** The part of the DOM that the page uses: Node.js has no DOM types. */
export interface Element {
  outerHTML: string;
  setAttribute: (name: string, value: string) => void;
  append: (...children: (Element | string)[]) => void;
}

export const { document } = parseHTML('<!doctype html><html></html>') as unknown as {
  document: { createElement: (tag: string) => Element };
};

/** Strings become text nodes, so nothing from a table or a pack is ever read as markup. */
export function element(tag: string, attributes: Record<string, string>, ...children: (Element | string)[]): Element {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
