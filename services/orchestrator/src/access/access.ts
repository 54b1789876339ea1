import { userInfo } from 'node:os';
import { UsageError, type Role, type User } from '@hilum/core';
import { isLoopback, secretMatches, type Settings } from '@hilum/runtime';
import { Router, type Request } from 'express';
import { ApiError } from '../api/problem.ts';
import type { Context } from '../context.ts';
import { digestOf } from '../digest.ts';
import type { AuditTrail } from './audit.ts';
import { IdentityProvider } from './oidc.ts';
import { returnPath } from './origins.ts';
import { SignIn } from './sign-in.ts';

/** The embedded set-up's own worker and lister, at its own archive. */
export const HILUM: User = { id: 'hilum', name: 'Hilum', roles: ['admin'] };

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

export function hasAuthentication({ oidcIssuer, adminKeys, readerKeys, serviceKeys }: Settings): boolean {
  return [oidcIssuer, adminKeys, readerKeys, serviceKeys].some((given) => given !== undefined);
}

function localUser(): User {
  let name = 'Local user';
  try {
    name = userInfo().username;
  } catch {
    // A container's user may have no entry in /etc/passwd.
  }
  return { id: 'local', name, roles: ['admin'] };
}

/** A key may also come as the password of basic authentication, which is all that a browser or an archive can send. */
function secretOf({ headers }: Request): string | undefined {
  const [, scheme = '', value = ''] = /^(bearer|basic) +(.+)$/i.exec(headers.authorization ?? '') ?? [];
  if (scheme.toLowerCase() !== 'basic') return value || undefined;
  return Buffer.from(value, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

/** Says who is calling, and whether they may. */
export class Access {
  private constructor(
    private readonly settings: Settings,
    private readonly audit: AuditTrail,
    private readonly ways: { local?: User; ownKey?: string; provider?: IdentityProvider; signIn?: SignIn },
  ) {}

  /** `ownKey` marks the embedded set-up, the only one that can do without a login. */
  static open(context: Context, audit: AuditTrail, ownKey?: string): Access {
    const { settings, log } = context.runtime;
    if (!hasAuthentication(settings)) {
      const fix = 'Set HILUM_OIDC_ISSUER, or HILUM_ADMIN_KEYS and HILUM_READER_KEYS.';
      if (!ownKey) log.warn(`No authentication is set up, so the API refuses every call. ${fix}`);
      else if (isLoopback(settings.host) && !settings.allowedOrigins)
        return new Access(settings, audit, { local: localUser(), ownKey });
      else throw new UsageError(`Hilum serves other machines and web origins only with authentication. ${fix}`);
    }
    const provider = settings.oidcIssuer ? new IdentityProvider(settings) : undefined;
    const signIn = provider && settings.oidcClientId ? new SignIn(context, provider) : undefined;
    return new Access(settings, audit, { ownKey, provider, signIn });
  }

  get needsNoLogin(): boolean {
    return this.ways.local !== undefined;
  }

  get hasSignIn(): boolean {
    return this.ways.signIn !== undefined;
  }

  /** Undefined for a caller who has brought no key, token or sign-in. A key or token that is not valid is an error. */
  async userOf(request: Request): Promise<User | undefined> {
    const { local, ownKey, provider, signIn } = this.ways;
    const secret = secretOf(request);
    if (secret && ownKey && secretMatches(secret, [ownKey])) return HILUM;
    if (local) return local;
    if (secret === undefined) return signIn?.userOf(request);

    const { adminKeys, readerKeys, serviceKeys } = this.settings;
    const keys = [
      ['admin', adminKeys],
      ['reader', readerKeys],
      ['sender', serviceKeys],
    ] as const;
    const roles = keys.filter(([, known = []]) => secretMatches(secret, known)).map(([role]) => role);
    const mark = digestOf(secret).slice(0, 8);
    if (roles.length > 0) return { id: `key:${mark}`, name: `Key ${mark}`, roles };
    const user =
      provider && JWT.test(secret) ? await provider.userOfToken(secret) : 'This is not a key that Hilum knows.';
    if (typeof user === 'string') throw this.unknownCaller(request, user);
    return user;
  }

  /** Any one of the roles will do. */
  async require(request: Request, ...roles: Role[]): Promise<User> {
    const user = await this.userOf(request);
    if (!user) throw this.unknownCaller(request, 'Sign in, or send a token or key as "Authorization: Bearer".');
    if (user.roles.some((role) => role === 'admin' || roles.includes(role))) return user;
    const detail = `This needs the ${roles.join(' or ')} role.`;
    await this.audit.saw({ action: 'refused', user, detail });
    throw new ApiError(403, detail);
  }

  /** Without a sign-in of our own, the browser asks for a key. */
  routes(): Router {
    return (
      this.ways.signIn?.routes() ??
      Router().get('/sign-in', async (request, response) => {
        await this.require(request, 'reader');
        response.redirect(303, returnPath(request));
      })
    );
  }

  private unknownCaller(request: Request, detail: string): ApiError {
    request.res?.set('www-authenticate', `${this.hasSignIn ? '' : 'Basic realm="Hilum", '}Bearer realm="Hilum"`);
    return new ApiError(401, detail);
  }
}
