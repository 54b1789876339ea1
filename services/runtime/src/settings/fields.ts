import { X509Certificate } from 'node:crypto';
import * as z from 'zod';

/** Each kind of field reads text. Its message completes "HILUM_NAME …" and never quotes the value. */
type Field<T> = z.ZodPipe<z.ZodString, z.ZodTransform<T, string>>;

export function field<T>(message: string, read: (text: string) => T | undefined): Field<T> {
  return z.string().transform((text, context) => {
    const value = read(text);
    if (value === undefined) context.addIssue({ code: 'custom', message });
    return value as T;
  });
}

export const text = (): z.ZodString => z.string();

export function choice<const T extends string>(...choices: T[]): Field<T> {
  return field(`must be one of ${choices.join(', ')}`, (given) => {
    const wanted = given.toLowerCase().replaceAll('_', '-');
    return choices.find((each) => each.toLowerCase() === wanted);
  });
}

export function flag(): Field<boolean> {
  return field('must be true or false', (given) => {
    if (/^(true|yes|on|1)$/i.test(given)) return true;
    return /^(false|no|off|0)$/i.test(given) ? false : undefined;
  });
}

export function whole(least: number, most = Number.MAX_SAFE_INTEGER): Field<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `from ${least}` : `from ${least} to ${most}`;
  return field(`must be a whole number ${range}, in digits alone`, (given) =>
    /^\d+$/.test(given) && Number(given) >= least && Number(given) <= most ? Number(given) : undefined,
  );
}

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 7 * 86_400_000],
  [/^(y|years?)$/, 365.25 * 86_400_000],
];

/** In milliseconds. A bare number is refused, as is `1.500s`: either could be read two ways. */
export function duration(): Field<number> {
  return field('must be a time above zero with its unit, such as 500ms, 30s, 15m, 4h or 90d', (given) => {
    const [, amount = '', unit = ''] = /^(\d+(?:[.,]\d\d?)?)\s*([a-z]+)$/.exec(given.toLowerCase()) ?? [];
    const scale = UNITS.find(([name]) => name.test(unit))?.[1] ?? 0;
    return Math.round(Number(amount.replace(',', '.')) * scale) || undefined;
  });
}

/** A duration after which something is deleted. */
export function keepingTime(): z.ZodPipe<z.ZodString, Field<number>> {
  const ambiguous = 'could mean minutes or months with the unit m. Give it in days, such as 180d';
  return text()
    .refine((given) => !/\d\s*m$/i.test(given), ambiguous)
    .pipe(duration());
}

/** A duration for a timer, which cannot count past 24 days. */
export function interval(): Field<number> {
  return duration().refine((ms) => ms <= 86_400_000, 'must be a day at most');
}

export function url(...schemes: string[]): Field<string> {
  const allowed = schemes.length > 0 ? schemes : ['https', 'http'];
  const starts = allowed.map((scheme) => `${scheme}://`).join(' or ');
  return field(`must be a URL that starts with ${starts}`, (given) => {
    const parsed = URL.parse(given);
    return parsed && given.includes('://') && allowed.includes(parsed.protocol.slice(0, -1)) ? given : undefined;
  }).refine((given) => {
    const { protocol, username, password } = new URL(given);
    return !protocol.startsWith('http') || username + password === '';
  }, 'must not hold a user name or password, which have settings of their own');
}

/**
 * RFC 3986 3.2: a `/`, `?` or `#` in a password ends the authority there. The URL may still parse, with a piece of the
 * password for its host, which would be looked up and logged.
 */
function hasBrokenLogin(given: string): boolean {
  const parsed = URL.parse(given);
  const strays = parsed ? [parsed.pathname, parsed.hash, ...parsed.searchParams.keys()] : [given];
  return strays.some((part) => part.includes('@'));
}

export function postgresUrl(): z.ZodPipe<z.ZodString, Field<string>> {
  const encode =
    'must be postgres://USER:PASSWORD@HOST/DATABASE. In the password, write % / ? # @ as %25 %2F %3F %23 %40';
  return text()
    .refine((given) => !given.startsWith('postgres') || !hasBrokenLogin(given), encode)
    .pipe(url('postgres', 'postgresql'));
}

/** Commas, semicolons or line breaks part the items. */
export function itemsOf(given: string): string[] {
  return given
    .split(/[,;\n]/)
    .map((item) => item.trim())
    .filter(Boolean);
}

export function list(): Field<string[]> {
  return z.string().transform(itemsOf);
}

export function origins(): Field<string[]> {
  return field('must list origins such as https://viewer.example.org', (given) => {
    const urls = itemsOf(given).map((item) => URL.parse(item));
    return urls.every((each): each is URL => each?.protocol.startsWith('http') === true)
      ? urls.map(({ origin }) => origin)
      : undefined;
  });
}

const MIN_SECRET_LENGTH = 24;
const LONG_ENOUGH = `must have ${MIN_SECRET_LENGTH} characters or more; make one with "openssl rand -hex 24"`;

/** A secret that the site makes up. */
export function secret(): z.ZodString {
  return z.string().min(MIN_SECRET_LENGTH, LONG_ENOUGH);
}

/** Several, so that one can be replaced with no gap. */
export function secrets(): Field<string[]> {
  return list().refine((keys) => keys.every((key) => key.length >= MIN_SECRET_LENGTH), LONG_ENOUGH);
}

export function certificate(): z.ZodString {
  return z.string().refine((pem) => {
    try {
      return new X509Certificate(pem).raw.length > 0;
    } catch {
      return false;
    }
  }, "must be PEM certificates. To give a file's path, add _FILE to the name");
}
