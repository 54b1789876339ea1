import { randomBytes } from 'node:crypto';
import type { User } from '@hilum/core';
import { required } from '@hilum/runtime';
import { parse } from 'cookie';
import { Router, type CookieOptions, type Request, type Response } from 'express';
import { decodeJwt } from 'jose';
import * as client from 'openid-client';
import { MoreThan } from 'typeorm';
import * as z from 'zod';
import { ApiError, wantsPage } from '../api/problem.ts';
import type { Context } from '../context.ts';
import { DAY_MS } from '../days.ts';
import { digestOf } from '../digest.ts';
import { Sessions } from '../ledger/tables.ts';
import { recordAction } from './audit.ts';
import { causeOf, type IdentityProvider } from './oidc.ts';
import { returnPath } from './origins.ts';

const ATTEMPT_MS = 10 * 60_000;
/** Ends the state of an attempt that Hilum began by itself, so that a browser without cookies is not sent round for ever. */
const AGAIN = '-again';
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
    const where = { digest: digestOf(token), expiresAt: MoreThan(this.context.ledger.now()) };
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

  private async begin(request: Request, response: Response, mark = ''): Promise<void> {
    const attempt = {
      verifier: client.randomPKCECodeVerifier(),
      nonce: client.randomNonce(),
      path: returnPath(request),
    };
    const state = randomBytes(16).toString('hex') + mark;
    const url = client.buildAuthorizationUrl(await this.provider.configuration(), {
      redirect_uri: new URL('/auth/callback', this.base).href,
      scope: this.context.runtime.settings.oidcScope,
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
      state,
      nonce: attempt.nonce,
      ...(this.cookie(request, 'signed-out') && { prompt: 'login' }),
    });
    // One for each attempt, since several tabs may sign in at once.
    response.cookie(this.named(state), JSON.stringify(attempt), { ...this.options, maxAge: ATTEMPT_MS });
    response.redirect(303, url.href);
  }

  private async finish(request: Request, response: Response): Promise<void> {
    const url = new URL(request.originalUrl, this.base);
    const state = url.searchParams.get('state') ?? '';
    const stored = /^[0-9a-f]{32}/.test(state) ? this.cookie(request, state) : undefined;
    // The provider's page was left open overnight, or bookmarked, or the sign-in began under another name of this host.
    if (!stored && !state.endsWith(AGAIN)) return this.begin(request, response, AGAIN);
    if (!stored) throw new ApiError(400, `This sign-in has expired, or cookies are blocked. Open ${this.base.origin}.`);
    const { verifier, nonce, path } = attemptSchema.parse(JSON.parse(stored));
    response.clearCookie(this.named(state), this.options);

    const checks = { pkceCodeVerifier: verifier, expectedState: state, expectedNonce: nonce };
    const tokens = await client
      .authorizationCodeGrant(await this.provider.configuration(), url, checks)
      .catch((error: unknown) => {
        throw error instanceof client.AuthorizationResponseError && error.error === 'access_denied'
          ? new ApiError(403, 'The identity provider did not let this account into Hilum.')
          : new ApiError(502, 'The identity provider did not complete the sign-in.', { cause: causeOf(error) });
      });
    const claims = [tokens.claims()!, claimsOf(tokens.access_token)] as const;
    const user = this.provider.userOf(...claims);
    if (user.roles.length === 0) {
      const detail = this.provider.whyNoRole(...claims);
      await this.context.ledger.use((session) => recordAction(session, { action: 'refused', user, detail }));
      this.askForLogin(response);
      throw new ApiError(
        403,
        `${user.name} has no role in Hilum. Ask its administrator for the reader role. ${detail}`,
      );
    }
    const token = randomBytes(32).toString('base64url');
    const expiresAt = this.context.ledger.now() + this.context.runtime.settings.sessionLifetime;
    await this.context.ledger.transaction(async (session) => {
      await session.manager.insert(Sessions, { digest: digestOf(token), expiresAt, user });
      await recordAction(session, { action: 'signed-in', user });
    });
    response.clearCookie(this.named('signed-out'), this.options).cookie(this.named('session'), token, this.options);
    response.redirect(303, path);
  }

  /** Or the provider's own session would sign the same account straight back in, at a shared workstation. */
  private askForLogin(response: Response): void {
    response.cookie(this.named('signed-out'), '1', { ...this.options, maxAge: 30 * DAY_MS });
  }

  private async end(request: Request, response: Response): Promise<void> {
    const user = await this.userOf(request);
    await this.context.ledger.transaction(async (session) => {
      await session.manager.delete(Sessions, { digest: digestOf(this.cookie(request, 'session')) });
      if (user) await recordAction(session, { action: 'signed-out', user });
    });
    this.askForLogin(response.clearCookie(this.named('session'), this.options));
    if (!wantsPage(request)) return void response.status(204).end();
    // RP-Initiated Logout 1.0, with no address to return to, since a provider refuses one that is not registered.
    const configuration = await this.provider.configuration().catch(() => undefined);
    const canEnd = configuration?.serverMetadata().end_session_endpoint;
    response.redirect(303, canEnd ? client.buildEndSessionUrl(configuration).href : '/');
  }
}
