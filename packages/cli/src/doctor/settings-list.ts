import { SETTING_GROUPS, variableOf } from '@hilum/runtime';
import * as z from 'zod';

function entryOf([name, schema]: [string, z.ZodType]): string {
  const fallback = schema instanceof z.ZodPrefault ? String(schema.def.defaultValue) : '';
  return `# ${schema.description ?? ''}.\n#${variableOf(name)}=${fallback}\n`;
}

/** Every setting with its default, as a settings file to fill in. */
export function settingsList(): string {
  return Object.entries(SETTING_GROUPS)
    .map(([group, fields]) => [`### ${group}\n`, ...Object.entries<z.ZodType>(fields).map(entryOf)].join('\n'))
    .join('\n');
}
