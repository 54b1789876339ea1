import * as z from 'zod';
import { jsonOf, type Connection, type Reply } from './connection.ts';
import { DicomWebError, statusError } from './error.ts';

interface ClientCredentials {
  type: 'oauth2';
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
}

export type DicomWebAuth =
  { type: 'basic'; username: string; password: string } | { type: 'bearer'; token: string } | ClientCredentials;

export interface Credentials {
  header(): Promise<string | undefined>;
  /** Told that the archive refused this header. True if another can be had. */
  renew(refused: string | undefined): boolean;
}

const SERVER = 'The token server';
const tokenSchema = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().positive().catch(300) });

function basic(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** RFC 6749 4.4. Calls that need a token at the same time share one request for it. */
class OAuth2Credentials implements Credentials {
  #token: { header: string; renewAt: number } | undefined;
  #pending: Promise<string> | undefined;

  constructor(
    private readonly client: ClientCredentials,
    private readonly connection: Connection,
  ) {}

  async header(): Promise<string> {
    if (this.#token && Date.now() < this.#token.renewAt) return this.#token.header;
    return (this.#pending ??= this.#fetchToken().finally(() => (this.#pending = undefined)));
  }

  renew(refused: string | undefined): boolean {
    if (this.#token?.header === refused) this.#token = undefined;
    return true;
  }

  #post(form: Record<string, string>, authorization?: string): Promise<Reply> {
    const { tokenUrl, scope } = this.client;
    return this.connection.send({
      server: SERVER,
      url: new URL(tokenUrl),
      headers: { accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' },
      authorization,
      body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }), ...form }).toString(),
    });
  }

  async #fetchToken(): Promise<string> {
    const { clientId, clientSecret } = this.client;
    // RFC 6749 2.3.1 allows both, and a client is registered for one of them.
    let reply = await this.#post({}, basic(encodeURIComponent(clientId), encodeURIComponent(clientSecret)));
    if (reply.status === 400 || reply.status === 401) {
      reply = await this.#post({ client_id: clientId, client_secret: clientSecret });
    }
    // Its 404 must not pass for a missing study.
    if (reply.status === 404 || reply.status === 410) throw new DicomWebError(`${SERVER} is not at the token URL.`);
    if (reply.status !== 200) throw statusError(SERVER, reply.status, reply.header('retry-after'));
    const { data } = tokenSchema.safeParse(jsonOf(reply));
    if (!data) throw new DicomWebError(`${SERVER} sent no access token. Check the token URL.`);
    this.#token = { header: `Bearer ${data.access_token}`, renewAt: Date.now() + 0.8 * 1000 * data.expires_in };
    return this.#token.header;
  }
}

export function credentialsFor(auth: DicomWebAuth | undefined, connection: Connection): Credentials {
  if (auth?.type === 'oauth2') return new OAuth2Credentials(auth, connection);
  const header = auth && (auth.type === 'basic' ? basic(auth.username, auth.password) : `Bearer ${auth.token}`);
  return { header: () => Promise.resolve(header), renew: () => false };
}
