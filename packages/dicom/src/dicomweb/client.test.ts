import { UsageError } from '@hilum/core';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../../../test/support/waiting.ts';
import { describeWith, scratchFolder } from '../../../../test/support/outside.ts';
import { DicomWebClient, multipartContents, MultipartWriter, parseStudyUrl } from './index.ts';

const instance = { studyUid: '1.1', seriesUid: '1.2', sopInstanceUid: '1.3' };
const upload = { bytes: Buffer.from('file'), sopInstanceUid: '1.3' };
const MULTIPART = { 'content-type': 'multipart/related; type=application/dicom; boundary="b:1"' };
const PART = '--b:1\r\nContent-Type: application/dicom\r\n\r\nfile\r\n';

const endings = [];
afterEach(() => Promise.all(endings.splice(0).map((end) => end())));

async function serve(answer, tls) {
  const calls = [];
  const listener = async (request, response) => {
    const call = { headers: request.headers, url: new URL(request.url, url), body: String(await buffer(request)) };
    calls.push({ ...call, at: Date.now() });
    answer(response, call, calls.length);
  };
  const server = (tls ? createTlsServer(tls, listener) : createServer(listener)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http${tls ? 's' : ''}://127.0.0.1:${server.address().port}`;
  endings.push(() => server.close().closeAllConnections());
  return { url, calls };
}

function clientOf(url, options) {
  const client = new DicomWebClient({ baseUrl: `${url}/web/`, retryDelayMs: 1, ...options });
  endings.push(() => client.close());
  return client;
}

async function archive(answer, options) {
  const { url, calls } = await serve(answer);
  return { client: clientOf(url, options), calls };
}

const json = (response, value, status = 200) =>
  response.writeHead(status, { 'content-type': 'application/dicom+json' }).end(JSON.stringify(value));
const file = (response) => response.writeHead(200, MULTIPART).end(`${PART}--b:1--\r\n`);
const listed = (from, to) =>
  Array.from({ length: to - from }, (_, index) => ({ '00080018': { vr: 'UI', Value: [`1.${from + index}`] } }));
const stored = (uid) => ({ '00081199': { Value: [{ '00081155': { Value: [uid] } }] } });
const failed = (reason) => ({
  '00081198': { Value: [{ '00081155': { Value: ['1.3'] }, '00081197': { Value: [reason] } }] },
});

describe('searching', () => {
  test('reads past tiny pages to a 204, and drops what a shifted page repeats', async () => {
    const { client } = await archive((response, { url }, count) => {
      const offset = Number(url.searchParams.get('offset')) - (count > 1 ? 1 : 0);
      if (offset >= 7) response.writeHead(204).end();
      else json(response, listed(offset, Math.min(7, offset + 3)));
    });
    expect(await client.studyInstances('1.1')).toMatchObject(listed(0, 7));
  });

  test('ends where the offset is ignored, and says so if matches may be lost', async () => {
    const few = await archive((response) => json(response, listed(0, 3)));
    expect(await few.client.studyInstances('1.1')).toHaveLength(3);
    const many = await archive((response) => json(response, listed(0, 100)));
    await expect(many.client.studyInstances('1.1')).rejects.toThrow(/ignores the offset/);
  });

  test.each(['<html>Sign in</html>', '{}', '[null]', ''])('%j is never taken for an empty result', async (body) => {
    const { client } = await archive((response) => response.end(body));
    await expect(client.studyInstances('1.1')).rejects.toThrow(/DICOM JSON/);
  });

  test('text stays text in paths and queries', async () => {
    const { client, calls } = await archive((response) => json(response, []));
    await client.studyInstances('../a?b', { PatientName: 'A B&limit=1', includefield: ['1', '2'] });
    expect(calls[0].url.pathname).toBe('/web/studies/..%2Fa%3Fb/instances');
    expect(calls[0].url.search).toBe('?PatientName=A%20B%26limit%3D1&includefield=1&includefield=2&limit=100&offset=0');
    await expect(client.studyMetadata('..')).rejects.toThrow(/not a UID/);
  });
});

describe('retrieving', () => {
  test('asks for the stored syntax, and for the default where that is refused', async () => {
    const { client, calls } = await archive((response, { headers }) =>
      headers.accept.includes('*') ? response.writeHead(406).end() : file(response),
    );
    expect(Buffer.from(await client.retrieve(instance)).toString()).toBe('file');
    expect(calls[0].headers).toMatchObject({
      accept: 'multipart/related; type="application/dicom"; transfer-syntax=*',
      'accept-encoding': 'identity',
    });
  });

  test("keeps its connection within Orthanc's Keep-Alive time", async () => {
    const sockets = new Set();
    const { client } = await archive((response) => {
      sockets.add(response.socket);
      file(response.setHeader('connection', 'keep-alive').setHeader('keep-alive', 'timeout=1'));
    });
    for (let calls = 0; calls < 10; calls++) await client.retrieve(instance);
    expect(sockets.size).toBeLessThan(6);
  });

  const endless = (response) => {
    const timer = setInterval(() => response.write('x'.repeat(100)), 10);
    response.writeHead(200, MULTIPART).on('close', () => clearInterval(timer));
  };

  test.each([
    ['no answer', () => {}, { stallMs: 100 }, /in time/],
    ['a stall in the body', (response) => response.writeHead(200, MULTIPART).write(PART), { stallMs: 100 }, /in time/],
    ['an endless trickle', endless, { timeoutMs: 200 }, /in time/],
    ['a cut connection', (response) => response.write(PART, () => response.destroy()), {}, /broke off/],
    ['no closing boundary', (response) => response.writeHead(200, MULTIPART).end(PART), {}, /cut short/],
  ])('%s is a transient failure', async (_, answer, options, message) => {
    const { client } = await archive(answer, { retries: 0, ...options });
    await expect(client.retrieve(instance)).rejects.toMatchObject({
      transient: true,
      message: expect.stringMatching(message),
    });
  });

  test.each([
    ['claims', (response) => response.writeHead(200, { 'content-length': 2 ** 40 }).write('x')],
    ['sends', endless],
  ])('a reply that %s too much is dropped for good', async (_, answer) => {
    const { client, calls } = await archive(answer, { maxBytes: 500 });
    await expect(client.retrieve(instance)).rejects.toMatchObject({ overLimit: true, transient: false });
    expect(calls).toHaveLength(1);
  });

  test('very large replies take turns, and one that breaks off gives up its turn', async () => {
    const body = Buffer.alloc(50 * 2 ** 20);
    const responses = [];
    const { client } = await archive(
      (response) => {
        response.writeHead(200, { 'content-type': 'application/dicom', 'content-length': body.length });
        if (responses.push(response) === 1) response.write('x');
        else response.end(body);
      },
      { retries: 0 },
    );
    const first = client.retrieve(instance).catch(({ transient }) => transient);
    await until('the first reply', () => responses.length > 0);
    await sleep(100);
    const others = Promise.all([1, 2].map(async () => (await client.retrieve(instance)).length));
    expect(await Promise.race([others, sleep(500, 'waiting')])).toBe('waiting');
    responses[0].destroy();
    expect([await first, await others]).toEqual([true, [body.length, body.length]]);
  });

  test('any parts survive any chunking', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.uint8Array(), { minLength: 1 }),
        fc.integer({ min: 1, max: 90 }),
        async (parts, size) => {
          const writer = new MultipartWriter();
          const body = Buffer.concat([...parts.flatMap((part) => writer.part('a/b', part)), writer.end()]);
          const chunks = Array.from({ length: body.length / size + 1 }, (_, at) =>
            body.subarray(at * size, (at + 1) * size),
          );
          const read = [];
          for await (const part of multipartContents(chunks, writer.contentType('a/b').split('boundary=')[1], 99))
            read.push(part);
          expect(read).toEqual(parts);
        },
      ),
      { seed: 1 },
    ));
});

describe('retrying', () => {
  test('waits as Retry-After says, and sends the same bytes with their length', async () => {
    const { client, calls } = await archive((response, _, count) =>
      count === 1 ? response.writeHead(503, { 'retry-after': '1' }).end() : json(response, stored('1.3')),
    );
    await client.store(upload);
    expect(calls[1].at - calls[0].at).toBeGreaterThan(950);
    expect(calls[1].body).toBe(calls[0].body);
    expect(calls[0].headers['content-length']).toBe(String(calls[0].body.length));
    expect(calls[0].headers['content-type']).toMatch(/^multipart\/related; type="application\/dicom"; boundary=/);
  });

  test('is bounded, and quotes nothing of the reply', async () => {
    const { client, calls } = await archive((response) => response.writeHead(500).end('Doe^Jane'), { retries: 2 });
    await expect(client.retrieve(instance)).rejects.toThrow(/^The archive answered with HTTP 500\.$/);
    expect(calls).toHaveLength(3);
  });

  test('leaves a long wait to the caller', async () => {
    const { client } = await archive((response) => response.writeHead(429, { 'retry-after': '3600' }).end());
    await expect(client.retrieve(instance)).rejects.toMatchObject({ transient: true, retryAfterMs: 3_600_000 });
  });

  test('ends when the client closes', async () => {
    const { client } = await archive(() => void client.close(), { retryDelayMs: 20_000 });
    await expect(client.retrieve(instance)).rejects.toMatchObject({ transient: true });
  });
});

describe('storing', () => {
  test.each([
    ['200 with nothing', 200, undefined, true],
    ['200 for another UID', 200, stored('1.4'), true],
    ['202 and out of resources', 202, failed(0xa700), true],
    ['409 and an upload in progress', 409, failed(45071), true],
    ['409 and an unsupported class', 409, failed(0x0122), false],
    ['409 and a duplicate that cannot be found', 409, failed(45070), false],
    ['400 with an empty list', 400, { '00081198': { vr: 'SQ' } }, false],
  ])('%s is no success', async (_, status, reply, transient) => {
    const { client } = await archive((response, { body }) =>
      body ? json(response, reply, status) : json(response, []),
    );
    await expect(client.store(upload)).rejects.toMatchObject({ status, transient });
  });

  test('a conflict is a success once the archive shows that it has the instance', async () => {
    const { client, calls } = await archive((response, { body }) =>
      body ? json(response, failed(45070), 409) : json(response, listed(3, 4)),
    );
    await client.store(upload);
    expect(calls[1].url.searchParams.get('00080018')).toBe('1.3');
  });

  test('a reply in XML is read, and its two lists are told apart', async () => {
    const xml = (tag) => `<?xml version="1.0"?><NativeDicomModel><DicomAttribute tag="${tag}" vr="SQ"><Item number="1">
      <DicomAttribute tag="00081155" vr="UI"><Value number="1">1.3</Value></DicomAttribute></Item></DicomAttribute></NativeDicomModel>`;
    const { client } = await archive((response, _, count) =>
      response
        .writeHead(202, { 'content-type': 'application/dicom+xml' })
        .end(xml(count > 1 ? '00081198' : '00081199')),
    );
    await client.store(upload);
    await expect(client.store(upload)).rejects.toThrow(/did not list/);
  });
});

describe('credentials', () => {
  const auth = { type: 'bearer', token: 'secret' };

  test('follow a redirect within the origin and no further; nor does an upload', async () => {
    const other = await serve(file);
    const { client, calls } = await archive(
      (response, { url }) =>
        response.writeHead(307, { location: url.pathname === '/moved' ? other.url : '/moved' }).end(),
      { auth },
    );
    await client.retrieve(instance);
    await expect(client.store(upload)).rejects.toThrow(/redirected/);
    await expect(client.getJson(other.url)).rejects.toThrow(/not at the archive/);
    expect(calls[1].headers.authorization).toBe('Bearer secret');
    expect(other.calls.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test('a redirect loop ends', async () => {
    const { client } = await archive((response) => response.writeHead(302, { location: '/again' }).end());
    await expect(client.retrieve(instance)).rejects.toThrow(/more than 3/);
  });

  const oauth2 = (tokenUrl) => ({
    auth: { type: 'oauth2', tokenUrl, clientId: 'id', clientSecret: 'a&b', scope: 's' },
  });

  test('an OAuth2 token is shared, and renewed once the archive refuses it', async () => {
    const tokens = await serve((response, _, count) => json(response, { access_token: `t${count}`, expires_in: 3600 }));
    let valid = 'Bearer t1';
    const { client } = await archive(
      (response, { headers }) => (headers.authorization === valid ? file(response) : response.writeHead(401).end()),
      oauth2(tokens.url),
    );
    const thrice = () => Promise.all([1, 2, 3].map(() => client.retrieve(instance)));
    await thrice();
    valid = 'Bearer t2';
    await thrice();
    expect(tokens.calls.map(({ body }) => body)).toEqual(Array(2).fill('grant_type=client_credentials&scope=s'));
    expect(tokens.calls[0].headers.authorization).toBe(`Basic ${btoa('id:a%26b')}`);
    valid = 'none';
    await expect(client.retrieve(instance)).rejects.toMatchObject({ status: 401 });
  });

  test('a token server may want the secret in the form, and its 404 is no missing study', async () => {
    const tokens = await serve((response, { url, body }) => {
      if (url.pathname === '/wrong') return response.writeHead(404).end();
      return body.endsWith('client_secret=a%26b') ? json(response, { access_token: 't' }) : json(response, {}, 401);
    });
    const { url, calls } = await serve(file);
    await clientOf(url, oauth2(tokens.url)).retrieve(instance);
    expect(calls[0].headers.authorization).toBe('Bearer t');
    const astray = clientOf(url, oauth2(`${tokens.url}/wrong`));
    await expect(astray.retrieve(instance)).rejects.toMatchObject({ notFound: false });
  });
});

describeWith(['openssl'], 'a private CA', () => {
  const folder = scratchFolder();

  test('is trusted only when it is given', async () => {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test';
    execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
      cwd: folder,
      stdio: 'ignore',
    });
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name), 'utf8'));
    const { url } = await serve(file, { key, cert });
    await expect(clientOf(url).retrieve(instance)).rejects.toThrow(/not trusted/);
    expect(await clientOf(url, { ca: cert }).retrieve(instance)).toHaveLength(4);
  });
});

describe("a study's URL", () => {
  test.each(['', '/', '/metadata', '?x=1'])('may end in %j', (ending) => {
    expect(parseStudyUrl(`https://pacs.test:8/a/studies/b/studies/1.2${ending}`)).toEqual({
      baseUrl: 'https://pacs.test:8/a/studies/b',
      studyUid: '1.2',
    });
  });

  test('gives up its password', () => {
    expect(parseStudyUrl('http://me:p%40ss%@pacs.test/studies/1.2')).toEqual({
      baseUrl: 'http://pacs.test',
      studyUid: '1.2',
      auth: { type: 'basic', username: 'me', password: 'p@ss%' },
    });
  });

  test.each([
    'pacs.test/studies/1',
    'ftp://pacs.test/studies/1',
    'http://studies/1',
    'http://a.test/studies/1/series/2',
  ])('%s is refused', (url) => expect(() => parseStudyUrl(url)).toThrow(UsageError));
});
