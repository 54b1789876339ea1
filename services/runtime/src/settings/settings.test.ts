import { X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { UsageError } from '@hilum/core';
import fc from 'fast-check';
import { parse } from 'pg-connection-string';
import { scratchFolder } from '../../../../test/support/outside.ts';
import { loadSettings, required } from './load-settings.ts';
import { settingsSchema, variableOf } from './schema.ts';

const folder = scratchFolder();
const saved = (content, name = 'hilum.env') => {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
};
const fromFile = (content, env = {}) => loadSettings({ env, file: saved(content) });
const complaint = (load) => {
  try {
    load();
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError);
    return error.message;
  }
  throw new Error('The settings were accepted');
};

const PLAIN = {
  HILUM_ARCHIVE_URL: 'https://pacs.example.org/dicom-web',
  HILUM_ARCHIVE_USERNAME: 'hilum',
  HILUM_ARCHIVE_PASSWORD: 'pä#ss=w:$rd\\n',
  HILUM_KAFKA_BROKERS: 'a:9092,b:9092',
  HILUM_SHADOW: 'true',
  HILUM_WAIT_CAP: '90m',
};
const lines = (write, end = '\n') =>
  Object.entries(PLAIN)
    .map(([name, value]) => write(name, value))
    .join(end);
const plain = (name, value) => `${name}=${value}`;

describe('the settings file', () => {
  test('gives what the variables give', () => {
    expect(loadSettings({ env: PLAIN })).toMatchObject({
      archivePassword: 'pä#ss=w:$rd\\n',
      kafkaBrokers: ['a:9092', 'b:9092'],
      shadow: true,
      waitCap: 5_400_000,
      host: '127.0.0.1',
    });
  });

  test.each([
    ['plainly', lines(plain)],
    ['by Notepad', `\uFEFF${lines(plain, '\r\n')}\r\n`],
    ['with bare carriage returns', lines(plain, '\r')],
    ['with a title, sections and empty lines', `# Hilum\n\n[hilum]\n; note\n${lines(plain, '\n\n')}\n\n`],
    ['for a shell', lines((name, value) => `export ${name}='${value}'`)],
    ['for PowerShell', lines((name, value) => `$env:${name} = "${value}"`)],
    ['with spaces and comments', lines((name, value) => `\t${name} = ${value}\u00a0 # why`)],
    ['by a word processor', lines((name, value) => `${name}=“${value}”`)],
    ['in lower case, as YAML', `---\n${lines((name, value) => `${name.toLowerCase()}: ${value}`)}`],
    ['without the prefix', lines((name, value) => `${name.slice(6).toLowerCase().replace('_', '-')}=${value}`)],
    ['twice over', `${lines(plain)}\n${lines(plain)}`],
  ])('reads alike when saved %s', (_, content) => {
    expect(fromFile(content)).toEqual(loadSettings({ env: PLAIN }));
  });

  test.each([
    [Buffer.from(`\uFEFF${lines(plain)}`, 'utf16le'), /Save it as UTF-8/],
    [Buffer.from(lines(plain), 'latin1'), /Save it as UTF-8/],
    ['Settings for ward 4\nHILUM_PORT=1', /Line 1 .* Start a title or a comment with #/],
    ['HILUM_PORT=1\nHILUM_PORT=2', /Line 2 .* HILUM_PORT a second value/],
    ['HILUM_PORT=1\nHILUM_PACK="open\n', /Line 2 .* never closed/],
    ['HILUM_PACK="a"b"', /Line 1 .* after its closing quote/],
    ['\nHILUM_ARCHIV_URL=http://a', /Line 2 .* Did you mean HILUM_ARCHIVE_URL/],
    ['\r\n', /HILUM_SETTINGS_FILE names an empty file/],
    ['x'.repeat(2 ** 20 + 1), /1 MB at most/],
  ])('names the cause where it cannot be read (%#)', (content, message) => {
    expect(complaint(() => fromFile(content))).toMatch(message);
  });

  test('holds a value of several lines, and finds a secret beside itself', () => {
    saved('\uFEFFfrom a file\r\n', 'secret');
    const settings = fromFile('HILUM_HL7_MAPPING="MSH-5=RIS\r\nMSH-6=WEST"\nHILUM_ARCHIVE_TOKEN_FILE=secret');
    expect(settings).toMatchObject({ hl7Mapping: 'MSH-5=RIS\nMSH-6=WEST', archiveToken: 'from a file' });
  });

  test('yields to variables, which yield to options', () => {
    const file = saved('HILUM_PORT=1\nHILUM_THREADS=1\nHILUM_MIN_AGE=1');
    const env = { HILUM_SETTINGS_FILE: file, HILUM_THREADS: '2', HILUM_MIN_AGE: '2', HILUM_PORT: '' };
    const settings = loadSettings({ env, overrides: { minAge: 3, threads: undefined } });
    expect(settings).toMatchObject({ port: 1, threads: 2, minAge: 3 });
  });

  test('is read or refused, whatever it holds', () => {
    const piece = fc.constantFrom(
      'HILUM_PORT',
      'HILUM_RULES',
      'HILUM_HL7_URL',
      '=',
      ':',
      '"',
      "'",
      '#',
      ' ',
      '\n',
      '1',
    );
    fc.assert(
      fc.property(fc.string({ unit: piece }), (content) => {
        try {
          expect(fromFile(content).host).toBe('127.0.0.1');
        } catch (error) {
          expect(error).toBeInstanceOf(UsageError);
        }
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('values', () => {
  test.each([
    ['SHADOW', 'Yes', true],
    ['SHADOW', 'OFF', false],
    ['ALLOWED_ORIGINS', 'https://A:443/ohif, http://b:81', ['https://a', 'http://b:81']],
    ['WAIT_CAP', '1,5 Hours', 5_400_000],
    ['RETENTION', '90 days', 90 * 86_400_000],
    ['KAFKA_MECHANISM', 'SCRAM_SHA_256', 'scram-sha-256'],
    ['KAFKA_BROKERS', 'a:1; b:2,', ['a:1', 'b:2']],
    [
      'RULES',
      'Pneumothorax = Critical, pleural effusion: urgent; Mass=critical from 90%,Edema=urgent@0,5',
      [
        { finding: 'Pneumothorax', priority: 'critical' },
        { finding: 'pleural effusion', priority: 'urgent' },
        { finding: 'Mass', priority: 'critical', minProbability: 0.9 },
        { finding: 'Edema', priority: 'urgent', minProbability: 0.5 },
      ],
    ],
  ])('HILUM_%s=%s', (name, text, value) => {
    const key = Object.keys(settingsSchema.shape).find((each) => variableOf(each) === `HILUM_${name}`);
    expect(loadSettings({ env: { [`HILUM_${name}`]: text } })[key]).toEqual(value);
  });

  test.each([
    [{ HILUM_WAIT_CAP: '30' }, /HILUM_WAIT_CAP must be a time .* unit/],
    [{ HILUM_WAIT_CAP: '1.500s' }, /HILUM_WAIT_CAP must be a time/],
    [{ HILUM_RETENTION: '6M' }, /^HILUM_RETENTION could mean minutes or months[^\n]*$/],
    [{ HILUM_AUDIT_RETENTION: '18 m' }, /HILUM_AUDIT_RETENTION could mean minutes or months/],
    [{ HILUM_ARCHIVE_URL: '"https://pacs/"' }, /HILUM_ARCHIVE_URL has quotes as part of its value/],
    [{ HILUM_DATABASE_URL: 'postgres://me:p@ss/w#rd@db/hilum' }, /In the password, write/],
    [{ HILUM_DATABASE_URL: 'jdbc:postgresql://db/hilum' }, /starts with postgres:/],
    [{ HILUM_ALLOWED_ORIGINS: 'ohif.example.org' }, /must list origins/],
    [{ HILUM_SHADOW: 'ture' }, /HILUM_SHADOW must be true or false/],
    [{ HILUM_SHADWO: 'true' }, /HILUM_SHADWO is not a setting. Did you mean HILUM_SHADOW\?/],
    [{ HILUM_RULES: 'Mass=critical from 90' }, /HILUM_RULES must be rules such as/],
    [{ HILUM_ARCHIVE_URL: 'pacs:8042/dicom-web' }, /starts with https:\/\/ or http:\/\//],
    [{ HILUM_ARCHIVE_URL: 'https://me:pw@pacs/' }, /must not hold a user name or password/],
    [{ HILUM_HL7_URL: 'mllp://ris' }, /must have a port/],
    [{ HILUM_SERVICE_KEYS: 'changeme' }, /24 characters or more/],
    [{ HILUM_CA: '/etc/ca.pem' }, /add _FILE to the name/],
    [{ HILUM_WEBHOOK_URL: 'https://a' }, /set HILUM_WEBHOOK_SECRET too/],
    [{ ...PLAIN, HILUM_ARCHIVE_TOKEN: 't' }, /only one of HILUM_ARCHIVE_USERNAME and HILUM_ARCHIVE_TOKEN/],
    [{ HILUM_PORT: 'x', HILUM_THREADS: '0' }, /HILUM_PORT must.*\nHILUM_THREADS must/],
  ])('%j is refused with its fix', (env, message) => {
    expect(complaint(() => loadSettings({ env }))).toMatch(message);
  });

  test("no piece of the database's password is taken for its host", () => {
    const passwords = fc.string({ unit: fc.constantFrom(...'a1@/?#:+ '), minLength: 1 });
    const hostWith = (password) =>
      parse(
        loadSettings({ env: { HILUM_DATABASE_URL: `postgres://me:${password}@db/hilum?user=me@site` } }).databaseUrl,
      ).host;
    fc.assert(
      fc.property(passwords, (password) => {
        expect(hostWith(encodeURIComponent(password))).toBe('db');
        if (/[/?#]/.test(password)) expect(complaint(() => hostWith(password))).toMatch(/In the password/);
        else expect(hostWith(password)).toBe('db');
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('a certificate that was saved as DER is named as such', () => {
    const file = saved(new X509Certificate(rootCertificates[0]).raw, 'ca.cer');
    expect(complaint(() => loadSettings({ env: { HILUM_CA_FILE: file } }))).toMatch(/DER .* Convert it to PEM/);
  });

  test('no message repeats a value', () => {
    const messages = Object.keys(settingsSchema.shape).flatMap((name) =>
      ['', '_FILE', 'X'].flatMap((suffix) => {
        try {
          loadSettings({ env: { [variableOf(name) + suffix]: 'hunter2!' } });
          return [];
        } catch (error) {
          return [error.message];
        }
      }),
    );
    expect(messages.length).toBeGreaterThan(150);
    expect(messages.join()).not.toContain('hunter2');
    expect(complaint(() => fromFile('hunter2=\nhunter2'))).not.toMatch(/hunter2/i);
  });

  test("Kubernetes' service links are not taken for settings", () => {
    const env = {
      HILUM_PORT: 'tcp://10.0.0.1:80',
      HILUM_WORKER_PORT: 'tcp://10.0.0.2:80',
      HILUM_SERVICE_HOST: '10.0.0.1',
      HILUM_WORKER_SERVICE_PORT_HTTP: '80',
      HILUM_PORT_80_TCP_ADDR: '10.0.0.1',
    };
    expect(loadSettings({ env })).toEqual(loadSettings({ env: {} }));
  });

  test('a command names the setting that it lacks', () => {
    expect(complaint(() => required(loadSettings({ env: {} }), 'archiveUrl'))).toMatch(/^Set HILUM_ARCHIVE_URL\. The/);
  });
});
