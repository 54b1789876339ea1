import { randomBytes } from 'node:crypto';
import type { User } from '@hilum/core';
import { required } from '@hilum/runtime';
import { parse } from 'cookie';
import { Router, type CookieOptions, type Request, type Response } from 'express';
import { decodeJwt } from 'jose';
import * as client from 'openid-client';
import { MoreThan } from 'typeorm';
import * as z from 'zod';
import { ApiError } from '../api/problem.ts';
import type { Context } from '../context.ts';
import { digestOf } from '../digest.ts';
import { Sessions } from '../ledger/tables.ts';
import { recordAction } from './audit.ts';
import type { IdentityProvider } from './oidc.ts';
import { returnPath } from './origins.ts';

const ATTEMPT_MS = 10 * 60_000;
const attemptSchema = z.object({ verifier: z.string(), nonce: z.string(), path: z.string() });

/** Keycloak puts roles in the access token alone. It came straight from the provider, so it needs no check. */
function claimsOf(accessToken: string): Record<string, unknown> {
  try {
    return decodeJwt(accessToken);
  } catch {
    return {};
  }
}

/** The authorisation code flow, with PKCE. The browser gets only a random cookie, and the ledger only its digest. */
export class SignIn {
  private readonly base: URL;
  private readonly options: CookieOptions;

  constructor(
    private readonly context: Context,
    private readonly provider: IdentityProvider,
  ) {
    this.base = new URL(required(context.runtime.settings, 'publicUrl'));
    this.options = { httpOnly: true, sameSite: 'lax', secure: this.base.protocol === 'https:' };
  }

  async userOf(request: Request): Promise<User | undefined> {
    const token = this.cookie(request, 'session');
    if (!token) return undefined;
    const where = { digest: digestOf(token), expiresAt: MoreThan(Date.now()) };
    return (await this.context.ledger.use(({ manager }) => manager.findOneBy(Sessions, where)))?.user;
  }

  routes(): Router {
    return Router()
      .get('/sign-in', (request, response) => this.begin(request, response))
      .get('/callback', (request, response) => this.finish(request, response))
      .post('/sign-out', (request, response) => this.end(request, response));
  }

  /** The prefix stops a neighbouring host from setting the cookie. */
  private named(name: string): string {
    return `${this.options.secure ? '__Host-' : ''}hilum-${name}`;
  }

  private cookie(request: Request, name: string): string | undefined {
    return parse(request.headers.cookie ?? '')[this.named(name)];
  }

  private async begin(request: Request, response: Response): Promise<void> {
    const attempt = {
      verifier: client.randomPKCECodeVerifier(),
      nonce: client.randomNonce(),
      path: returnPath(request),
    };
    const state = randomBytes(16).toString('hex');
    const url = client.buildAuthorizationUrl(await this.provider.configuration(), {
      redirect_uri: new URL('/auth/callback', this.base).href,
      scope: this.context.runtime.settings.oidcScope,
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
      state,
      nonce: attempt.nonce,
      // Or the provider's own session would sign the last reader straight back in, at a shared workstation.
      ...(this.cookie(request, 'signed-out') && { prompt: 'login' }),
    });
    // One for each attempt, since several tabs may sign in at once.
    response.cookie(this.named(state), JSON.stringify(attempt), { ...this.options, maxAge: ATTEMPT_MS });
    response.redirect(303, url.href);
  }

  private async finish(request: Request, response: Response): Promise<void> {
    const url = new URL(request.originalUrl, this.base);
    const state = url.searchParams.get('state') ?? '';
    const stored = /^[0-9a-f]{32}$/.test(state) ? this.cookie(request, state) : undefined;
    if (!stored) throw new ApiError(400, `This sign-in has expired. Open ${this.base.origin} to start again.`);
    const { verifier, nonce, path } = attemptSchema.parse(JSON.parse(stored));
    response.clearCookie(this.named(state), this.options);

    const checks = { pkceCodeVerifier: verifier, expectedState: state, expectedNonce: nonce };
    const tokens = await client
      .authorizationCodeGrant(await this.provider.configuration(), url, checks)
      .catch((cause: unknown) => {
        throw new ApiError(502, 'The identity provider did not complete the sign-in.', { cause });
      });
    const user = this.provider.userOf(tokens.claims()!, claimsOf(tokens.access_token));
    const allowed = user.roles.length > 0;
    const token = randomBytes(32).toString('base64url');
    const expiresAt = Date.now() + this.context.runtime.settings.sessionLifetime;
    await this.context.ledger.transaction(async (session) => {
      if (allowed) await session.manager.insert(Sessions, { digest: digestOf(token), expiresAt, user });
      await recordAction(session, { action: allowed ? 'signed-in' : 'refused', user });
    });
    if (!allowed)
      throw new ApiError(403, 'Your account has no role in Hilum. Ask its administrator for the reader role.');
    response.clearCookie(this.named('signed-out'), this.options).cookie(this.named('session'), token, this.options);
    response.redirect(303, path);
  }

  private async end(request: Request, response: Response): Promise<void> {
    const user = await this.userOf(request);
    await this.context.ledger.transaction(async (session) => {
      await session.manager.delete(Sessions, { digest: digestOf(this.cookie(request, 'session')) });
      if (user) await recordAction(session, { action: 'signed-out', user });
    });
    response.clearCookie(this.named('session'), this.options);
    response.cookie(this.named('signed-out'), '1', { ...this.options, maxAge: 30 * 86_400_000 });
    if (request.headers['sec-fetch-mode'] === 'navigate') response.redirect(303, '/');
    else response.status(204).end();
  }
}
