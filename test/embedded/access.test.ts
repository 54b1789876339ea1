import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { freePorts } from '../../scripts/servers/server.js';
import { launchChromium } from '../browser/support/browser.ts';
import { startProvider } from '../support/identity-provider.ts';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { until } from '../support/waiting.ts';
import { sample, startService } from './service.ts';

const folder = scratchFolder();
const [admin, reader, sender] = [1, 2, 3].map(() => randomBytes(16).toString('hex'));
const READER = { sub: 'r1', name: 'Reader one', aud: 'hilum-api', realm_access: { roles: ['other', 'hilum-reader'] } };
const VIEWER_ORIGIN = 'https://viewer.example';
let provider, service, studyUid;

function token(claims, { issuer } = provider) {
  return issuer.buildToken({ scopesOrTransform: (_, payload) => Object.assign(payload, READER, claims) });
}

beforeAll(async () => {
  provider = await startProvider();
  const [port] = await freePorts(1);
  service = await startService(['serve', '--data', folder, '--port', String(port)], {
    HILUM_ADMIN_KEYS: admin,
    HILUM_READER_KEYS: reader,
    HILUM_SERVICE_KEYS: sender,
    HILUM_OIDC_ISSUER: provider.issuer.url,
    HILUM_OIDC_AUDIENCE: 'hilum-api',
    HILUM_OIDC_CLIENT_ID: 'hilum',
    HILUM_OIDC_ROLES_CLAIM: 'realm_access.roles',
    HILUM_PUBLIC_URL: `http://127.0.0.1:${port}`,
    HILUM_ALLOWED_ORIGINS: `${VIEWER_ORIGIN}/`,
  });
  ({ studyUid } = (await service.call('/api/uploads', { key: sender, body: sample('mass-1') })).json);
  await service.finished(1, { key: reader });
});
afterAll(() => Promise.all([service.stop(), provider.stop()]));

test('every operation of the API takes exactly the roles that it documents', async () => {
  const { paths } = (await service.call('/api/openapi.json')).json;
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { description }] of Object.entries(methods)) {
      const statusWith = async (key) => (await service.call(path.replace('{studyUid}', '1'), { method, key })).status;
      const seen = { path, method, none: await statusWith(), wrong: await statusWith(`${admin}0`) };
      expect(seen).toEqual({ path, method, none: 401, wrong: 401 });
      for (const [role, key] of Object.entries({ admin, reader, sender })) {
        const allowed = description.includes(role);
        if (!allowed || !path.endsWith('/updates'))
          expect([path, role, (await statusWith(key)) !== 403]).toEqual([path, role, allowed]);
      }
    }
  }
});

test('the archive is closed to strangers, and a sender may only store', async () => {
  const statusOf = async (options) => (await service.call('/dicom-web/studies', options)).status;
  const basic = { authorization: `Basic ${btoa(`anyone:${reader}`)}` };
  expect([await statusOf(), await statusOf({ key: sender }), await statusOf({ headers: basic })]).toEqual([
    401, 403, 200,
  ]);
  expect((await service.call('/metrics', { headers: { 'x-forwarded-for': '192.0.2.1' } })).status).toBe(404);
  expect((await service.call('/metrics')).status).toBe(200);
});

test('a token must be current, for us, from our provider, and carry a role', async () => {
  const statusWith = async (key) => (await service.call('/api/worklist', { key: await key })).status;
  expect(await statusWith(token())).toBe(200);
  expect(await statusWith(token({ realm_access: { roles: ['hilum-reader-not'] } }))).toBe(403);
  const [, payload] = (await token()).split('.');
  const other = await startProvider();
  const invalid = [
    token({ exp: Math.floor(Date.now() / 1000) - 120 }),
    token({ exp: undefined }),
    token({ aud: 'another-service' }),
    token({ iss: other.issuer.url }),
    await token({ iss: provider.issuer.url }, other),
    `${Buffer.from('{"alg":"none"}').toString('base64url')}.${payload}.`,
  ];
  await other.stop();
  expect(await Promise.all(invalid.map(statusWith))).toEqual(invalid.map(() => 401));
});

test('a token that is refused is told why', async () => {
  const { json, headers } = await service.call('/api/worklist', { key: await token({ aud: 'account' }) });
  expect([json.detail, headers['www-authenticate']]).toEqual([
    expect.stringContaining('HILUM_OIDC_AUDIENCE'),
    'Bearer realm="Hilum"',
  ]);
});

test('a token may list hundreds of groups', async () => {
  const groups = Array.from({ length: 600 }, () => crypto.randomUUID());
  expect((await service.call('/api/worklist', { key: await token({ groups }) })).status).toBe(200);
});

test('an allowed origin may call with a token, and never with a cookie', async () => {
  const headers = { origin: VIEWER_ORIGIN, 'sec-fetch-site': 'cross-site' };
  const allowed = await service.call('/api/worklist', { headers, key: await token() });
  expect(allowed).toMatchObject({ status: 200, headers: { 'access-control-allow-origin': VIEWER_ORIGIN } });
  expect(allowed.headers).not.toHaveProperty('access-control-allow-credentials');
  expect((await service.call('/api/worklist', { headers })).status).toBe(403);
});

test('the audit trail says who saw and changed a study', async () => {
  const key = await token();
  for (const path of [
    `/api/studies/${studyUid}`,
    `/api/studies/${studyUid}`,
    `/dicom-web/studies/${studyUid}/metadata`,
  ]) {
    await service.call(path, { key });
  }
  await service.call(`/api/studies/${studyUid}/read`, { key, method: 'PUT' });
  const first = (await service.call(`/api/audit?studyUid=${studyUid}&limit=3`, { key: admin })).json;
  expect(first.entries).toMatchObject(
    ['read', 'viewed-images', 'viewed-study'].map((action) => ({ action, userName: 'Reader one' })),
  );
  const rest = (await service.call(`/api/audit?studyUid=${studyUid}&after=${first.next}`, { key: admin })).json;
  expect(rest).toEqual({
    entries: [expect.objectContaining({ action: 'uploaded', userId: expect.stringMatching(/^key:/) })],
  });
  expect(service.output.stderr).not.toMatch(new RegExp([admin, reader, sender].join('|')));
});

describe('a sign-in', () => {
  /** Follows Hilum's redirect to the provider, which signs in whoever asks. */
  async function atProvider({ headers }) {
    const answer = await fetch(headers.location, { redirect: 'manual' });
    const callback = answer.headers.get('location').replace(service.url, '');
    return { callback, headers: { cookie: headers['set-cookie'][0].split(';')[0] } };
  }
  const finishAs = (claims, { callback, headers }) => {
    provider.service.once('beforeTokenSigning', ({ payload }) => Object.assign(payload, claims));
    return service.call(callback, { headers });
  };
  const begin = async (query = '') => atProvider(await service.call(`/auth/sign-in${query}`));

  test('returns only to a page of ours', async () => {
    const finished = await finishAs(READER, await begin(`?return=${encodeURIComponent('//other.example/')}`));
    expect(finished).toMatchObject({ status: 303, headers: { location: '/' } });
  });

  test('that this browser has no record of starts afresh, once', async () => {
    const restarted = await service.call((await begin()).callback);
    expect(restarted.headers['set-cookie'].join()).not.toContain('hilum-session');
    const second = await atProvider(restarted);
    expect((await service.call(second.callback)).json).toMatchObject({
      status: 400,
      detail: expect.stringContaining('cookies are blocked'),
    });
    expect((await finishAs(READER, second)).headers['set-cookie'].join()).toContain('hilum-session');
  });

  test.each([
    [{}, 'no claim by the name in HILUM_OIDC_ROLES_CLAIM'],
    [{ realm_access: { roles: ['other'] } }, 'HILUM_OIDC_READER_ROLES'],
    [{ _claim_names: { realm_access: { roles: 'src1' } } }, 'more groups'],
  ])('with the claims %j is refused with the cause, and lets another account try', async (claims, cause) => {
    const { status, json, headers } = await finishAs(claims, await begin());
    expect([status, json.detail]).toEqual([403, expect.stringContaining(cause)]);
    expect(headers['set-cookie'].join()).toContain('hilum-signed-out');
  });

  test("that the provider turns down logs the provider's error code", async () => {
    const { callback, headers } = await begin();
    provider.service.once('beforeResponse', (reply) => {
      Object.assign(reply, { statusCode: 400, body: { error: 'invalid_client' } });
    });
    expect((await service.call(callback, { headers })).status).toBe(502);
    await until('the log', () => service.output.stderr.includes('invalid_client'));
  });

  test("ends the provider's session too, where a person signs out", async () => {
    const { headers } = await service.call('/auth/sign-out', { method: 'POST', headers: { accept: 'text/html' } });
    expect(headers.location).toBe(`${provider.issuer.url}/endsession?client_id=hilum`);
  });
});

test('JSON is read in the character set that its sender names', async () => {
  const headers = { 'content-type': 'application/json; charset=ISO-8859-1' };
  const search = (text) =>
    service.call('/api/worklist/search', { key: reader, headers, body: Buffer.from(text, 'latin1') });
  expect((await search('{"view": "all", "text": "synthétic"}')).json.rows).toMatchObject([{ studyUid }]);
  expect((await search('{"text"')).json).toMatchObject({ status: 400, detail: 'The body must be JSON.' });
});

test("the OpenAPI document has no pattern that only JavaScript's engine reads", async () => {
  expect((await service.call('/api/openapi.json')).text).not.toMatch(/\\p\{/i);
});

describeWith(['chromium'], 'in a browser', () => {
  let browser;
  beforeAll(async () => (browser = await launchChromium()));
  afterAll(() => browser.close());

  test('without OIDC, a key typed as the password opens the pages and the API', async () => {
    const keyed = await startService(['serve', '--data', join(folder, 'keyed')], { HILUM_READER_KEYS: reader });
    try {
      expect((await keyed.call('/')).status).toBe(401);
      const page = await browser.newPage({ httpCredentials: { username: 'anyone', password: reader } });
      await page.route(/\.(js|css)$/, (route) => route.abort());
      expect((await page.goto(keyed.url)).status()).toBe(200);
      expect(await page.evaluate(async () => (await fetch('/api/worklist')).status)).toBe(200);
    } finally {
      await keyed.stop();
    }
  });

  test('a reader signs in, is out of reach of other origins, and signs out for good', async () => {
    const page = await (await browser.newContext()).newPage();
    await page.route(/\.(js|css)$/, (route) => route.abort());
    const refused = await page.goto(`${service.url}/monitoring`);
    expect([refused.status(), await refused.text()]).toEqual([403, expect.stringContaining('no role')]);

    provider.service.once('beforeTokenSigning', ({ payload }) => Object.assign(payload, READER));
    await page.goto(`${service.url}/monitoring?days=7`);
    expect(page.url()).toBe(`${service.url}/monitoring?days=7`);
    const session = await page.evaluate(async () => ({
      ...(await (await fetch('/api/session')).json()),
      cookie: document.cookie,
    }));
    expect(session).toMatchObject({ signedIn: true, user: { roles: ['reader'] }, cookie: '' });
    const [{ name, value }] = await page.context().cookies();
    const headers = { cookie: `${name}=${value}` };

    // Another port of the same host is the same site, so the cookie goes with its requests.
    const neighbour = await page.context().newPage();
    await neighbour.goto(`${provider.issuer.url}/jwks`);
    await neighbour.evaluate(
      (url) => fetch(url, { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(() => {}),
      `${service.url}/auth/sign-out`,
    );
    expect((await service.call('/api/worklist', { headers })).status).toBe(200);

    await page.evaluate(() => fetch('/auth/sign-out', { method: 'POST' }).then(({ status }) => status));
    expect((await service.call('/api/worklist', { headers })).status).toBe(401);
    const again = await page.request.get(`${service.url}/auth/sign-in`, { maxRedirects: 0 });
    expect(again.headers().location).toContain('prompt=login');
  });
});
