import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships with Hilum, wherever it is installed. */
export function installedPath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('hilum/package.json')), ...parts);
}
