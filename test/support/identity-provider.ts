import { OAuth2Server } from 'oauth2-mock-server';

/** An OpenID provider on loopback, which signs in whoever asks. */
export async function startProvider() {
  const server = new OAuth2Server();
  await server.issuer.keys.generate('RS256');
  await server.start(0, '127.0.0.1');
  server.issuer.url = `http://127.0.0.1:${server.address().port}`;
  return server;
}
