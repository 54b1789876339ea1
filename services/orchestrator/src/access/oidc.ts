import { rootCertificates } from 'node:tls';
import { messageOf, UsageError, type Role, type User } from '@hilum/core';
import { isLoopback, required, type Settings } from '@hilum/runtime';
import * as jose from 'jose';
import * as client from 'openid-client';
import { Agent, fetch } from 'undici';
import { ApiError } from '../api/problem.ts';

type Claims = Record<string, unknown>;

const TIMEOUT_S = 10;

/** A claim's own name may hold dots, as a URL does, so the whole name is tried before the path. */
function claimAt(claims: Claims, path: string): unknown {
  return (
    claims[path] ?? path.split('.').reduce<unknown>((value, name) => (value as Claims | undefined)?.[name], claims)
  );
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

  /** Undefined for a token that is not valid. */
  async userOfToken(token: string): Promise<User | undefined> {
    const { configuration, keys } = await this.discover();
    try {
      const { payload } = await jose.jwtVerify(token, keys, {
        issuer: configuration.serverMetadata().issuer,
        audience: required(this.settings, 'oidcAudience'),
        requiredClaims: ['exp', 'sub'],
        clockTolerance: 30,
      });
      return this.userOf(payload);
    } catch (cause) {
      const unreachable =
        !(cause instanceof jose.errors.JOSEError) || ['ERR_JWKS_TIMEOUT', 'ERR_JOSE_GENERIC'].includes(cause.code);
      if (unreachable) throw new ApiError(503, "The identity provider's keys cannot be fetched.", { cause });
      return undefined;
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
    const name = [claims.name, claims.preferred_username, claims.email, claims.sub].find(
      (each) => typeof each === 'string',
    );
    return {
      id: `oidc:${String(claims.sub)}`,
      name: String(name).replace(/\p{Cc}/gu, ' '),
      roles: [...role('admin', oidcAdminRoles), ...role('reader', oidcReaderRoles)],
    };
  }

  private discover(): NonNullable<typeof this.discovered> {
    const { oidcClientId = 'hilum', oidcClientSecret } = this.settings;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- marked so only to stand out; this is loopback
    const execute = this.issuer.protocol === 'http:' ? [client.allowInsecureRequests] : [];
    const authentication = oidcClientSecret ? client.ClientSecretBasic(oidcClientSecret) : client.None();
    const options = { execute, timeout: TIMEOUT_S, [client.customFetch]: this.fetch };
    return (this.discovered ??= client
      .discovery(this.issuer, oidcClientId, undefined, authentication, options)
      .then((configuration) => {
        const keysUrl = new URL(configuration.serverMetadata().jwks_uri ?? '');
        return { configuration, keys: jose.createRemoteJWKSet(keysUrl, { [jose.customFetch]: this.fetch }) };
      })
      .catch((error: unknown) => {
        this.discovered = undefined;
        const cause = new Error(`OIDC discovery at HILUM_OIDC_ISSUER failed: ${messageOf(error)}`);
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
