import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { loadSettings } from '@hilum/runtime';
import fc from 'fast-check';
import hl7 from 'simple-hl7';
import { makeCertificate } from '../../../../../test/support/certificate.ts';
import { describeWith, python, scratchFolder } from '../../../../../test/support/outside.ts';
import { startRis } from '../../../../../test/support/ris.js';
import { EVERY_KIND, triagedEvent } from '../../../../../test/support/triaged-event.ts';
import { Rejected } from '../sender.ts';
import { mappingOf } from './mapping.ts';
import { hl7Sender } from './mllp.ts';
import { controlIdOf, oruOf } from './oru.ts';

const folder = scratchFolder();
const event = triagedEvent();
const parsed = (given, mapping, encoding) =>
  new hl7.Parser().parse(oruOf(given, mappingOf(mapping)).toString(encoding));
const senderTo = (url, env = {}) => hl7Sender(loadSettings({ env: { HILUM_HL7_URL: url, ...env } }));

describeWith(['python'], 'the ORU, as hl7apy validates and reads it', () => {
  let read;
  beforeAll(() => {
    const files = Object.entries(EVERY_KIND).map(([kind, each]) => {
      writeFileSync(join(folder, kind), oruOf(each, mappingOf()));
      return join(folder, kind);
    });
    const results = python(join(__dirname, 'judge.py'), ...files);
    read = Object.fromEntries(Object.keys(EVERY_KIND).map((kind, index) => [kind, results[index]]));
  });

  test('a critical study is stat, preliminary and flagged', () => {
    expect(read.critical).toEqual({
      family: 'Müller',
      suffix: 'Jr',
      accession: 'A100',
      status: 'P',
      priority: 'S^Stat^HL70485',
      observations: [
        ['113014', '1.2.3.4', ''],
        ['PRIORITY', 'CRITICAL^Critical^99HILUM', 'AA'],
        ['CONCLUSION', 'Priority: critical.', ''],
        ['CONCLUSION', 'Flagged: Pneumothorax (81%).', ''],
        ['CONCLUSION', 'Uncertain: Support Devices (30%).', ''],
        ['CONCLUSION', expect.stringMatching(/^Research software/), ''],
        ['36118008', '52101004^Present^SCT', 'A'],
        ['122157', '81.2', ''],
        [expect.stringMatching(/^F-\d+$/), '373068000^Undetermined^SCT', ''],
        ['122157', '30.0', ''],
        ['SR-UID', '2.25.2', ''],
        ['111003', 'default 1.0', ''],
      ],
    });
  });

  test.each([
    ['routine', /Nothing flagged\. .*does not mean normal/],
    ['skipped', /^Not analysed\. The patient is a child\./],
    ['partlyFailed', /Not every image could be analysed\. The file is cut\./],
  ])('a %s study neither lowers the order nor reads as normal', (kind, conclusion) => {
    const { priority, observations } = read[kind];
    expect([priority, ...observations.map(([, , flag]) => flag)].join('')).toBe('');
    expect(
      observations
        .slice(2)
        .map(([, text]) => text)
        .join(' '),
    ).toMatch(conclusion);
  });
});

describe('the mapping', () => {
  test('sets, moves and clears fields, and adds segments in their place', () => {
    const mapping =
      '# West\nmsh-5 = RIS; OBR.2={accession}^WEST\nOBR-18=\nORC-1=RE;TQ1-1=;TQ1-9=;OBR-27=^^^^^{priority};priority.critical=S';
    const message = parsed(event, mapping);
    expect(message.segments.map(({ name }) => name).slice(0, 4)).toEqual(['PID', 'ORC', 'OBR', 'OBX']);
    expect(message.header.getField(3)).toBe('RIS');
    expect([2, 18, 27].map((field) => message.getSegment('OBR').getField(field))).toEqual(['A100^WEST', '', '^^^^^S']);
  });

  test.each([
    ['8859/1', 'Müller^Lukás^?'],
    ['ASCII', 'Muller^Lukas^?'],
  ])('writes %s as declared', (set, name) => {
    const message = parsed(triagedEvent({ patient: { name: 'Mu\u0308ller^Lukáš^山' } }), `MSH-18=${set}`, 'latin1');
    expect(message.getSegment('PID').getField(5)).toBe(name);
  });

  test.each([{ patient: { id: 'Å17' } }, { accessionNumber: 'É100' }])('never respells %j', (identifiers) => {
    expect(() => parsed(triagedEvent(identifiers), 'MSH-18=ASCII')).toThrow(Rejected);
    expect(parsed(triagedEvent(identifiers), 'MSH-18=8859/1', 'latin1').toString()).toMatch(/Å17|É100/);
  });

  test.each([
    ['MSH-5', /Entry 1 .* is not FIELD=VALUE/],
    ['MSH-5=A;MSH-10=1', /Entry 2 .* must fill itself/],
    ['PID-3.1=x', /whole field/],
    ['OBR-2={acession}', /placeholder.*\{accession\}/],
    ['MSH-5=a|b', /holds \|/],
    ['MSH-18=8859/5', /must be UNICODE UTF-8/],
  ])('%s is refused', (mapping, message) => {
    expect(() => mappingOf(mapping)).toThrow(message);
  });
});

test('a result that is held up says why', () => {
  const held = triagedEvent({ state: 'pending', reason: { code: 'archive-error', message: 'The archive is full.' } });
  expect(parsed(held).toString()).toContain('This result is not complete yet. The archive is full.');
});

test("no patient's text can change the message's structure", () => {
  const text = fc.string({ unit: fc.constantFrom(...'|^~\\&\r\n\x0b\x1c"{}a$', '{sex}', 'OBX|') });
  const shape = (message) => message.segments.map(({ name }) => name);
  const DELIMITERS = { F: '|', S: '^', T: '&', R: '~', E: '\\' };
  fc.assert(
    fc.property(text, text, (name, id) => {
      const given = triagedEvent({ patient: { name, id: `<${id}>`, issuer: id, sex: 'M' }, accessionNumber: name });
      const message = parsed(given);
      expect(shape(message)).toEqual(shape(parsed(event)));
      expect([message.getSegment('PID').getField(8), message.getSegment('OBR').getField(25)]).toEqual(['M', 'P']);
      const written = message.getSegment('PID').getField(3).split('^')[0];
      expect(written.replace(/\\(.)\\/g, (_, letter) => DELIMITERS[letter])).toBe(`<${id}>`.replace(/\p{Cc}/gu, ' '));
    }),
    { seed: 1, numRuns: 200 },
  );
});

describe('MLLP', () => {
  const closers = [];
  afterEach(() => closers.splice(0).forEach((close) => close()));

  async function listening(server, scheme = 'mllp') {
    closers.push(() => server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `${scheme}://127.0.0.1:${server.address().port}`;
  }
  const onMessage = (answer) => (socket) => socket.on('error', () => undefined).once('data', () => answer(socket));
  const ack = (code, about = controlIdOf(event), more = '') =>
    `\x0bMSH|^~\\&|RIS||||||ACK|1|P|2.5.1\rMSA|${code}|${about}${more}\r\x1c\r`;
  const sendTo = async (answer, env) => senderTo(await listening(createServer(onMessage(answer))), env).send(event);

  test('reaches a RIS that we did not write', async () => {
    const ris = await startRis();
    closers.push(ris.stop);
    for (const each of Object.values(EVERY_KIND)) await senderTo(ris.url).send(each);
    expect(ris.messages).toHaveLength(5);
    expect(ris.messages[0].getSegment('PID').getField(5)).toBe('Müller^Zoë^A^Jr^Dr');
  });

  test('takes a commit acknowledgement that comes in pieces, after one for another message', async () => {
    const sent = sendTo(async (socket) => {
      for (const piece of (ack('AE', 'OTHER') + ack('CA')).match(/.{1,9}/gs)) await sleep(1, socket.write(piece));
    });
    await expect(sent).resolves.toBeUndefined();
  });

  test.each(['AE', 'AR', 'CE', 'CR'])("%s is a refusal, told without the receiver's own words", async (code) => {
    const refusal = ack(code, undefined, '|No patient Müller\rERR|||204^Müller^HL70357|E');
    const error = await sendTo((socket) => socket.write(refusal)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Rejected);
    expect(error.message).toBe(`The RIS refused the message with ${code}, error 204 of table 0357.`);
  });

  test.each([
    ['silence', () => undefined, /did not acknowledge in time/],
    ['a closed connection', (socket) => socket.end(), /without acknowledging/],
    ['a reset', (socket) => socket.resetAndDestroy(), /broke off \(ECONNRESET\)/],
    ["another message's acknowledgement", (socket) => socket.end(ack('AA', 'OTHER')), /without acknowledging/],
    ['an echo', (socket) => socket.write(`\x0b${oruOf(event, mappingOf())}\x1c\r`), /not answer with an HL7 ack/],
    ['an endless reply', (socket) => socket.write('x'.repeat(100_000)), /without acknowledging/],
  ])('%s is no delivery', async (kind, answer, message) => {
    await expect(sendTo(answer, kind === 'silence' ? { HILUM_DELIVERY_TIMEOUT: '300ms' } : {})).rejects.toThrow(
      message,
    );
  });

  describeWith(['openssl'], 'over TLS', () => {
    test('trusts the private CA, and no stranger', async () => {
      const { key, cert } = makeCertificate(folder);
      const url = await listening(
        createTlsServer(
          { key, cert },
          onMessage((socket) => socket.write(ack('AA'))),
        ),
        'mllps',
      );
      await expect(senderTo(url).send(event)).rejects.toThrow(/SELF_SIGNED.*HILUM_CA/);
      await expect(senderTo(url, { HILUM_CA: cert }).send(event)).resolves.toBeUndefined();
    });
  });
});
