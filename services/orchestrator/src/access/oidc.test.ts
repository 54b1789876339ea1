import { once } from 'node:events';
import { createServer } from 'node:http';
import { loadSettings } from '@hilum/runtime';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { clientCredentialsGrant } from 'openid-client';
import { IdentityProvider } from './oidc.ts';

const TRUST = 'http://adfs.example/adfs/services/trust';
const CLIENT = { HILUM_OIDC_CLIENT_ID: '0a1b-2c3d', HILUM_OIDC_CLIENT_SECRET: 'a~b_c.d-e' };
let server, issuer, keys, provider;
let up = true;

/** Answers in the manner of AD FS. Its token endpoint echoes the client's credentials, undecoded. */
beforeAll(async () => {
  keys = await generateKeyPair('RS256');
  const key = await exportJWK(keys.publicKey);
  server = createServer(({ url, headers }, response) => {
    const body = {
      '/.well-known/openid-configuration': () => ({
        issuer,
        access_token_issuer: TRUST,
        jwks_uri: `${issuer}/keys`,
        token_endpoint: `${issuer}/token`,
      }),
      '/keys': () => ({ keys: [key] }),
      '/token': () => ({ token_type: 'bearer', access_token: atob(headers.authorization.slice('Basic '.length)) }),
    }[url]();
    response.writeHead(up ? 200 : 503, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  issuer = `http://127.0.0.1:${server.address().port}`;
});
beforeEach(() => {
  const env = { HILUM_OIDC_ISSUER: issuer, HILUM_OIDC_AUDIENCE: 'hilum', HILUM_PUBLIC_URL: issuer, ...CLIENT };
  provider = new IdentityProvider(loadSettings({ env }));
});
afterAll(() => server.close().closeAllConnections());

const token = (iss = TRUST) =>
  new SignJWT({ iss, aud: 'hilum', sub: 'xBZp=', upn: 'reader@example.org', roles: 'hilum-reader' })
    .setProtectedHeader({ alg: 'RS256' })
    .setExpirationTime('1h')
    .sign(keys.privateKey);

test("takes AD FS's access token, with its second issuer, its lone role and its UPN for a name", async () => {
  expect(await provider.userOfToken(await token())).toMatchObject({ name: 'reader@example.org', roles: ['reader'] });
  expect(await provider.userOfToken(await token(`${TRUST}/other`))).toContain('HILUM_OIDC_ISSUER');
});

test("a client's ID and secret reach a provider that does not decode them", async () => {
  const { access_token: received } = await clientCredentialsGrant(await provider.configuration());
  expect(received).toBe(Object.values(CLIENT).join(':'));
});

test('a provider that is down makes no token invalid, and is asked again', async () => {
  up = false;
  await expect(provider.userOfToken(await token())).rejects.toMatchObject({
    status: 503,
    cause: { message: expect.stringContaining('HTTP 503') },
  });
  up = true;
  expect(await provider.userOfToken(await token())).toMatchObject({ roles: ['reader'] });
});
