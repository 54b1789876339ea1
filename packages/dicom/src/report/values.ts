/** Control characters are allowed in no value that Hilum writes. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ').trim();
}

/** One value of a string VR. Its limit is in characters, but some archives count bytes, so it is cut to fit both. */
export function fitted(text: string, limit: number): string {
  const single = printable(text).replaceAll('\\', '/');
  if (Buffer.byteLength(single) <= limit) return single;
  return single.slice(0, new TextEncoder().encodeInto(single, new Uint8Array(limit)).read).trim();
}

/** PS3.5 6.2.1: three groups of five components. */
export function personName(text: string): string {
  const groups = text.split('=', 3).map((group) => group.split('^', 5).join('^'));
  return fitted(groups.join('='), 64);
}

/** Empty unless it is a real date. ACR-NEMA's dots and ISO's hyphens are understood. */
export function date(text: string): string {
  const [, year, month, day] = /^([12]\d{3})[.-]?(\d\d)[.-]?(\d\d)$/.exec(text) ?? [];
  if (!year || !month || !day) return '';
  const parsed = new Date(Date.UTC(+year, +month - 1, +day));
  return parsed.getUTCMonth() === +month - 1 ? year + month + day : '';
}

export function time(text: string): string {
  const plain = text.replaceAll(':', '');
  return /^([01]\d|2[0-3])([0-5]\d([0-5]\d(\.\d{1,6})?)?)?$/.test(plain) ? plain : '';
}

export function age(text: string): string | undefined {
  return /^\d{1,3}[DWMY]$/i.test(text) ? text.toUpperCase().padStart(4, '0') : undefined;
}

export function sex(text: string): string {
  return /^(m|male|f|female|o|other)$/i.test(text) ? text.charAt(0).toUpperCase() : '';
}

/** Local time, like the study's own times beside it. */
export function localDateAndTime(moment: Date): [date: string, time: string] {
  const digits = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().replace(/\D/g, '');
  return [digits.slice(0, 8), digits.slice(8, 14)];
}
