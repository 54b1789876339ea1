import { readFileSync, statSync } from 'node:fs';
import { UsageError } from '@hilum/core';

const MAX_BYTES = 2 ** 20;
const ASSIGNMENT = /^(?:export\s+|set\s+|\$env:)?([a-z][\w.-]*)\s*[=:](.*)$/i;
const CLOSING_QUOTES = new Map(Object.entries({ '"': '"', "'": "'", '“': '”', '‘': '’' }));

export interface Entry {
  name: string;
  value: string;
  line: number;
}

/** `variable` is the one that gave the path, which is not repeated: a secret is easily put there by mistake. */
export function readText(path: string, variable: string): string {
  let bytes: Buffer | undefined;
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= MAX_BYTES) bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(
      `${variable} names a file that cannot be read (${(error as NodeJS.ErrnoException).code ?? ''}).`,
    );
  }
  if (!bytes) throw new UsageError(`${variable} must name a regular file of 1 MB at most.`);
  // A certificate as Windows exports it: an ASN.1 sequence with a length of two bytes.
  if (bytes[0] === 0x30 && bytes[1] === 0x82) {
    throw new UsageError(
      `${variable} names a DER or PKCS #12 file. Convert it to PEM, as "openssl x509 -inform der" does.`,
    );
  }
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === '') throw new UsageError(`${variable} names an empty file.`);
  if (/[\0\uFFFD]/.test(text)) throw new UsageError(`${variable} names a file that is not UTF-8. Save it as UTF-8.`);
  return text.replace(/\r\n?/g, '\n');
}

/**
 * `NAME=value` or `NAME: value`, one to a line. Node's own `parseEnv` drops a line that it cannot read and cuts a
 * password at `#`, both in silence.
 */
export function entriesOf(text: string): Entry[] {
  const entries: Entry[] = [];
  const lines = text.split('\n');
  for (let index = 0; index < lines.length; index++) {
    const line = index + 1;
    const mistake = (fix: string): UsageError => new UsageError(`Line ${line} of the settings file ${fix}`);
    const content = lines[index]!.trim();
    if (/^($|#|;|\/\/|---$|\[[\w .-]+\]$)/.test(content)) continue;

    const [, name, rest = ''] = ASSIGNMENT.exec(content) ?? [];
    if (name === undefined) throw mistake('is not NAME=value. Start a title or a comment with #.');
    let value = rest.trim();
    const closing = CLOSING_QUOTES.get(value.charAt(0));
    if (closing === undefined) {
      value = rest.split(/\s#/, 1)[0]!.trim();
    } else {
      const parts = [value.slice(1)];
      while (!parts.at(-1)!.includes(closing) && index + 1 < lines.length) parts.push(lines[++index]!);
      const quoted = parts.join('\n');
      const end = quoted.indexOf(closing);
      if (end < 0) throw mistake('opens a quote that is never closed.');
      if (!/^\s*(#.*)?$/.test(quoted.slice(end + 1))) {
        throw mistake('has text after its closing quote. Put a value that holds one kind of quote inside the other.');
      }
      value = quoted.slice(0, end);
    }
    entries.push({ name, value, line });
  }
  return entries;
}
