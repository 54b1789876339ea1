import { rootCertificates } from 'node:tls';
import { messageOf, UsageError, type Role, type User } from '@hilum/core';
import { isLoopback, required, type Settings } from '@hilum/runtime';
import * as jose from 'jose';
import * as client from 'openid-client';
import { Agent, fetch } from 'undici';
import { ApiError } from '../api/problem.ts';

type Claims = Record<string, unknown>;

const TIMEOUT_S = 10;

/** By the claim that failed its check. */
const TOKEN_FAULTS: Partial<Record<string, string>> = {
  iss: 'The token\'s "iss" is not HILUM_OIDC_ISSUER.',
  aud: 'The token\'s "aud" does not name HILUM_OIDC_AUDIENCE.',
  sub: 'The token has no "sub".',
  exp: 'The token has expired, or has no "exp".',
  nbf: 'The token is not valid yet. Check the clocks.',
  iat: 'The token\'s "iat" is not a time.',
};

/** A claim's own name may hold dots, as a URL does, so the whole name is tried before the path. */
function claimAt(claims: Claims, path: string): unknown {
  return (
    claims[path] ?? path.split('.').reduce<unknown>((value, name) => (value as Claims | undefined)?.[name], claims)
  );
}

/** The libraries' own messages, such as "fetch failed", leave the cause to an OAuth code, a reply or an inner error. */
export function causeOf(error: unknown): string {
  const { error: code, cause } = error as { error?: unknown; cause?: unknown };
  if (typeof code === 'string') return `${messageOf(error)} (${code.slice(0, 64)})`;
  const { status } = (cause ?? {}) as { status?: number };
  if (status) return `${messageOf(error)} (HTTP ${status})`;
  return cause instanceof Error ? `${messageOf(error)}: ${causeOf(cause)}` : messageOf(error);
}

/** RFC 6749 2.3.1. The library's own also encodes "-" and "_", which fails at a provider that does not decode them. */
function basicAuthentication(...credentials: [id: string, secret: string]): client.ClientAuth {
  return (_server, _client, _body, headers) => {
    headers.set('authorization', `Basic ${btoa(credentials.map(encodeURIComponent).join(':'))}`);
  };
}

/** The site's identity provider. It is first asked when it is first needed, so Hilum starts while it is down. */
export class IdentityProvider {
  private readonly issuer: URL;
  private readonly fetch: client.CustomFetch & jose.FetchImplementation;
  private discovered: Promise<{ configuration: client.Configuration; keys: jose.JWTVerifyGetKey }> | undefined;

  constructor(private readonly settings: Settings) {
    this.issuer = new URL(required(settings, 'oidcIssuer'));
    if (this.issuer.protocol !== 'https:' && !isLoopback(this.issuer.hostname)) {
      throw new UsageError(
        'HILUM_OIDC_ISSUER must start with https://, or anyone on the network could forge a sign-in.',
      );
    }
    const dispatcher = new Agent({ connect: settings.ca ? { ca: [...rootCertificates, settings.ca] } : {} });
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- undici declares its own Response
    this.fetch = (url: string, options: object) => fetch(url, { ...options, dispatcher });
  }

  async configuration(): Promise<client.Configuration> {
    return (await this.discover()).configuration;
  }

  /** For a token that is not valid, says why, quoting none of it. */
  async userOfToken(token: string): Promise<User | string> {
    const { configuration, keys } = await this.discover();
    // AD FS names another issuer in its access tokens than in its ID tokens.
    const { issuer, access_token_issuer: second } = configuration.serverMetadata();
    try {
      const { payload } = await jose.jwtVerify(token, keys, {
        issuer: typeof second === 'string' ? [issuer, second] : issuer,
        audience: required(this.settings, 'oidcAudience'),
        requiredClaims: ['exp', 'sub'],
        clockTolerance: 30,
      });
      return this.userOf(payload);
    } catch (error) {
      if (!(error instanceof jose.errors.JOSEError) || ['ERR_JWKS_TIMEOUT', 'ERR_JOSE_GENERIC'].includes(error.code)) {
        throw new ApiError(503, "The identity provider's keys cannot be fetched.", { cause: causeOf(error) });
      }
      const { claim } = error as { claim?: string };
      return TOKEN_FAULTS[claim ?? ''] ?? 'The token is not signed with a current key of the identity provider.';
    }
  }

  /** The first set of claims names the user. Any may give roles. */
  userOf(claims: Claims, ...others: Claims[]): User {
    const { oidcRolesClaim, oidcAdminRoles, oidcReaderRoles } = this.settings;
    const held = [claims, ...others].flatMap((each) => {
      const value = claimAt(each, oidcRolesClaim);
      return typeof value === 'string' && oidcRolesClaim === 'scope' ? value.split(' ') : value;
    });
    const role = (name: Role, values: string[]): Role[] => (values.some((value) => held.includes(value)) ? [name] : []);
    const name = [claims.name, claims.preferred_username, claims.upn, claims.email, claims.sub].find(
      (each) => typeof each === 'string',
    );
    return {
      id: `oidc:${String(claims.sub)}`,
      name: String(name).replace(/\p{Cc}/gu, ' '),
      roles: [...role('admin', oidcAdminRoles), ...role('reader', oidcReaderRoles)],
    };
  }

  /** Tells a wrong setting from an account that merely lacks the role. */
  whyNoRole(...claims: Claims[]): string {
    const name = this.settings.oidcRolesClaim;
    if (claims.some((each) => claimAt(each, name) !== undefined)) {
      return 'No value of its roles claim is in HILUM_OIDC_READER_ROLES or HILUM_OIDC_ADMIN_ROLES.';
    }
    // OpenID Connect Core 5.6.2, which is how Entra ID leaves out more than 200 groups.
    return claims.some((each) => claimAt(each, `_claim_names.${name}`) !== undefined)
      ? 'It is in more groups than the identity provider puts in a token.'
      : 'The identity provider sent no claim by the name in HILUM_OIDC_ROLES_CLAIM.';
  }

  private discover(): NonNullable<typeof this.discovered> {
    const { oidcClientId = 'hilum', oidcClientSecret } = this.settings;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- marked so only to stand out; this is loopback
    const execute = this.issuer.protocol === 'http:' ? [client.allowInsecureRequests] : [];
    const authentication = oidcClientSecret ? basicAuthentication(oidcClientId, oidcClientSecret) : client.None();
    const options = { execute, timeout: TIMEOUT_S, [client.customFetch]: this.fetch };
    return (this.discovered ??= client
      .discovery(this.issuer, oidcClientId, undefined, authentication, options)
      .then((configuration) => {
        const keysUrl = new URL(configuration.serverMetadata().jwks_uri ?? '');
        return { configuration, keys: jose.createRemoteJWKSet(keysUrl, { [jose.customFetch]: this.fetch }) };
      })
      .catch((error: unknown) => {
        this.discovered = undefined;
        const cause = new Error(`OIDC discovery at HILUM_OIDC_ISSUER failed: ${causeOf(error)}`, { cause: error });
        throw new ApiError(503, 'The identity provider does not answer.', { cause });
      }));
  }
}

/** For `hilum doctor`. */
export async function checkOidc(settings: Settings): Promise<string> {
  await new IdentityProvider(settings).configuration().catch((error: unknown) => {
    throw (error as Error).cause;
  });
  return 'Its discovery document names this issuer.';
}
