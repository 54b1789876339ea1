import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/outside.ts';

export const read = (path) => readFileSync(join(ROOT, path), 'utf8');

/** A page's fenced blocks in one language, without the indent that a list gives them. */
export function blocksOf(page, language) {
  const fenced = read(page).matchAll(new RegExp(`^( *)\`\`\`${language}\n(.*?)^\\1\`\`\``, 'gms'));
  return [...fenced].map(([, indent, text]) => text.replace(new RegExp(`^${indent}`, 'gm'), ''));
}
