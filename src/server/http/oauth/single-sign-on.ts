import { parse, serialize } from "hono/utils/cookie";
import { SpineError } from "../../../core/errors.ts";
import type { Hub } from "../../../hub.ts";
import { DAY, MINUTE, SECOND } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import type { OAuthRecords } from "../../../modules/security/index.ts";
import { RateLimit } from "../rate-limit.ts";
import type { Consent } from "./grant.ts";
import { admittedIdentity } from "./identity.ts";
import { IdentityProvider, newAttempt } from "./identity-provider.ts";

export const SSO_CALLBACK = "/oauth/sso/callback";
const ATTEMPT_LASTS = 15 * MINUTE;
const ATTEMPTS_A_MINUTE = 300;

/** What follows the sign-in: a client's grant, or a page of the dashboard. */
export type Purpose =
  | { consent: Consent }
  | {
      page: string;
      /** The id of a member's sign-in, whose user the outside account is to stand for. */
      linkTo?: string;
    };

interface SignedIn {
  purpose: Purpose;
  user: string;
  /** The token on which all that comes of this sign-in depends. Nobody holds its secret. */
  parent: string;
}

/** Each attempt has a cookie of its own, so that two tabs can sign in at once. No other host can set a `__Host-` one. */
function cookieName(origin: string, state: string): string {
  return `${origin.startsWith("https:") ? "__Host-" : ""}spine-sso-${sha256(state).slice(0, 12)}`;
}

const recordKey = (state: string, verifier: string): string => `sso:${sha256(`${state} ${verifier}`)}`;

/**
 * Signs people in through the identity provider in the config. The PKCE verifier waits in a cookie, so only the browser
 * that began a sign-in can finish it, and passing the provider's link to someone else gains nothing.
 */
export class SingleSignOn {
  readonly #attempts: RateLimit;
  #provider: IdentityProvider | undefined;

  constructor(
    private readonly hub: Hub,
    private readonly records: OAuthRecords,
  ) {
    this.#attempts = new RateLimit(hub.services.host.clock, () => ATTEMPTS_A_MINUTE);
  }

  /** Gives the provider's page, and the cookie that the browser must take before it goes there. */
  async begin(request: Request, purpose: Purpose): Promise<{ page: string; cookie: string }> {
    const { origin } = new URL(request.url);
    // A provider may sign a person in unasked, so the click that leads there must have been on the hub's own page.
    if (request.headers.get("origin") !== origin)
      throw new SpineError("denied", `Single sign-on begins only on the hub's own pages, at ${origin}.`);
    this.#attempts.spend("", 1);
    const attempt = newAttempt(origin + SSO_CALLBACK);
    const { state, nonce, verifier } = attempt;
    const page = await this.#current().signInPage(attempt);
    const maxAge = ATTEMPT_LASTS / SECOND;
    await this.records.put(recordKey(state, verifier), JSON.stringify({ nonce, purpose }), { expirationTtl: maxAge });
    const flags = { maxAge, path: "/", httpOnly: true, sameSite: "Lax", secure: origin.startsWith("https:") } as const;
    return { page, cookie: serialize(cookieName(origin, state), verifier, flags) };
  }

  async finish(request: Request): Promise<SignedIn> {
    const { origin, searchParams: answer } = new URL(request.url);
    const state = answer.get("state") ?? "";
    const verifier = parse(request.headers.get("cookie") ?? "")[cookieName(origin, state)] ?? "";
    const key = recordKey(state, verifier);
    const waiting = (await this.records.get(key, "json")) as { nonce: string; purpose: Purpose } | null;
    if (!waiting) throw new SpineError("auth", "This sign-in has ended, or was begun in another browser.");
    await this.records.delete(key);
    const { nonce, purpose } = waiting;
    const provider = this.#current();
    const claims = await provider.claimsFor({ state, nonce, verifier, redirectUri: origin + SSO_CALLBACK }, answer);
    const identity = admittedIdentity(provider.settings, claims);

    const { tokens, users, services } = this.hub;
    const { db, clock } = services.host;
    return db.transaction(() => {
      if ("page" in purpose && purpose.linkTo) users.store.link(identity, tokens.require(purpose.linkTo).user);
      const user = users.store.ensure(identity);
      // The provider is asked again when this ends, so someone whom it has dropped does not stay for good.
      const expiresAt = clock.now() + Math.round(provider.settings.days * DAY);
      const { id } = tokens.mint(
        { kind: "browser", name: "single sign-on", user, access: "call", expiresAt },
        { user },
      );
      return { purpose, user, parent: id };
    });
  }

  #current(): IdentityProvider {
    const { sso } = this.hub.services.host.config.current().config;
    if (!sso) throw new SpineError("not_configured", "This hub has no single sign-on.");
    if (this.#provider?.settings !== sso) this.#provider = new IdentityProvider(this.hub, sso);
    return this.#provider;
  }
}
