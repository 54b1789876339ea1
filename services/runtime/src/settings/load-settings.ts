import { dirname, resolve } from 'node:path';
import { UsageError } from '@hilum/core';
import { closest, distance } from 'fastest-levenshtein';
import { NEEDS, RIVALS, settingsSchema, variableOf, type SettingName, type Settings } from './schema.ts';
import { entriesOf, readText } from './settings-file.ts';

const FILE_VARIABLE = 'HILUM_SETTINGS_FILE';
const NAMES = new Map(Object.keys(settingsSchema.shape).map((name) => [variableOf(name), name as SettingName]));

/** For the test suite, and what Kubernetes adds to a pod for each Service whose name starts with "hilum". */
const NOT_SETTINGS = /^HILUM_TEST_|_SERVICE_(HOST|PORT)(_|$)|_PORT_\d+_(TCP|UDP)/;
const SERVICE_LINK = /^(tcp|udp):\/\//;

type Texts = Partial<Record<SettingName, string>>;

export interface SettingSources {
  env?: NodeJS.ProcessEnv;
  /** By default, the one that HILUM_SETTINGS_FILE names. Variables win over it. */
  file?: string;
  /** From the command line. These win over both. */
  overrides?: Partial<Settings>;
}

interface Given {
  variable: string;
  value: string;
  /** What messages call it. */
  label: string;
}

function unknown({ variable, label }: Given): string {
  const nearest = closest(variable, [...NAMES.keys(), FILE_VARIABLE]);
  const hint = distance(variable, nearest) <= 5 ? `Did you mean ${nearest}?` : '"hilum doctor --list" lists them.';
  return `${label} is not a setting. ${hint}`;
}

/** An empty value counts as none, as Compose and Helm give one for what is left out. */
function textsOf(given: Given[], folder: string, problems: string[]): Texts {
  const texts: Texts = {};
  for (const entry of given) {
    const { variable, value, label } = entry;
    const name = NAMES.get(variable) ?? NAMES.get(variable.replace(/_FILE$/, ''));
    if (name === undefined) {
      problems.push(unknown(entry));
    } else if (value.trim() !== '') {
      const text = (NAMES.has(variable) ? value : readText(resolve(folder, value.trim()), label)).trim();
      if ((texts[name] ??= text) !== text)
        problems.push(`${label} gives ${variableOf(name)} a second value. Keep one.`);
    }
  }
  return texts;
}

function fromEnvironment(env: NodeJS.ProcessEnv): Given[] {
  return Object.entries(env)
    .map(([label, value = '']) => ({ variable: label.toUpperCase(), value, label }))
    .filter(
      ({ variable }) => variable.startsWith('HILUM_') && variable !== FILE_VARIABLE && !NOT_SETTINGS.test(variable),
    )
    .filter(({ variable, value }) => !(variable.endsWith('_PORT') && SERVICE_LINK.test(value)));
}

/** A name that is not known is not repeated, since the line may be a stray piece of a secret. */
function fromFile(path: string): Given[] {
  return entriesOf(readText(path, FILE_VARIABLE)).map(({ name, value, line }) => {
    const words = name.replace(/([a-z\d])([A-Z])/g, '$1_$2').replace(/[.-]/g, '_');
    const variable = words.toUpperCase().replace(/^(HILUM_)?/, 'HILUM_');
    return { variable, value, label: `Line ${line} of the settings file` };
  });
}

function* contradictions(texts: Texts): Generator<string> {
  for (const [first, ...others] of NEEDS) {
    const missing = others.filter((name) => !(name in texts)).map(variableOf);
    if (first in texts && missing.length > 0) yield `${variableOf(first)} is set, so set ${missing.join(' and ')} too.`;
  }
  for (const rivals of RIVALS) {
    const set = rivals.filter((name) => name in texts).map(variableOf);
    if (set.length > 1) yield `Set only one of ${set.join(' and ')}.`;
  }
}

/** Throws a `UsageError` that lists every mistake, and quotes no value. */
export function loadSettings({
  env = process.env,
  file = env[FILE_VARIABLE],
  overrides = {},
}: SettingSources = {}): Settings {
  const problems: string[] = [];
  const texts = {
    ...(file && textsOf(fromFile(file), dirname(file), problems)),
    ...textsOf(fromEnvironment(env), '.', problems),
  };
  const parsed = settingsSchema.safeParse(texts);
  for (const { path, message } of parsed.error?.issues ?? []) {
    const name = path[0] as SettingName;
    // Docker's --env-file and cmd.exe's set pass quotes on.
    const quoted = /^(["']).*\1$/s.test(texts[name] ?? '');
    problems.push(`${variableOf(name)} ${quoted ? 'has quotes as part of its value. Remove them' : message}.`);
  }
  problems.push(...contradictions(texts));
  if (!parsed.success || problems.length > 0) throw new UsageError(problems.slice(0, 20).join('\n'));
  const chosen = Object.entries<unknown>(overrides).filter(([, value]) => value !== undefined);
  return { ...parsed.data, ...Object.fromEntries(chosen) };
}

/** A setting that this command cannot do without. */
export function required<Name extends SettingName>(settings: Settings, name: Name): NonNullable<Settings[Name]> {
  const value = settings[name];
  if (value !== undefined) return value;
  throw new UsageError(`Set ${variableOf(name)}. ${settingsSchema.shape[name].description ?? ''}.`);
}
