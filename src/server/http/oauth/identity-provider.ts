import * as oidc from "oauth4webapi";
import { expandWithSecrets } from "../../../core/config/expand.ts";
import type { SsoSettings } from "../../../core/config/schema.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import { networkFailure } from "../../../core/network/network-failure.ts";
import type { Hub } from "../../../hub.ts";
import { HOUR, SECOND } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";
import { isLoopback } from "../origin-check.ts";
import { type Claims, groupsClaimOf, isComplete } from "./identity.ts";

const REPLY_MS = 15 * SECOND;

/** The values that tie the provider's answer to one request. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
  redirectUri: string;
}

export function newAttempt(redirectUri: string): Attempt {
  const [state, nonce] = [oidc.generateRandomState(), oidc.generateRandomNonce()];
  return { state, nonce, verifier: oidc.generateRandomCodeVerifier(), redirectUri };
}

function issuerOf({ issuer }: SsoSettings): URL {
  // Providers' consoles often give the address of the discovery document.
  const url = URL.parse(issuer.replace(/\/\.well-known\/openid-configuration\/?$/, ""));
  if (url && (url.protocol === "https:" || isLoopback(url.hostname))) return url;
  throw new SpineError("not_configured", "sso.issuer must be the identity provider's https address.");
}

/** Gives the provider's own words where it has any, since they say what to change in its console. */
function providerFailure(error: unknown): SpineError {
  if (error instanceof SpineError) return error;
  const refused = error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError;
  const said = refused ? error : error instanceof oidc.WWWAuthenticateChallengeError && error.cause[0]?.parameters;
  if (said) {
    const words = [said.error, said.error_description].filter(Boolean).join(": ");
    return new SpineError("auth", `The identity provider refused the sign-in (${clip(words, 300)}).`);
  }
  return new SpineError("auth", `The identity provider's answer cannot be used: ${messageOf(error)}.`, {
    hint: 'The hub\'s owner can check "sso" in its config.',
  });
}

/** An OpenID Connect provider, used through the authorization code flow with PKCE. */
export class IdentityProvider {
  #discovered: { server: oidc.AuthorizationServer; until: number } | undefined;

  constructor(
    private readonly hub: Hub,
    /** As the config has them, with references to variables and secrets. */
    readonly settings: SsoSettings,
  ) {}

  signInPage({ state, nonce, verifier, redirectUri }: Attempt): Promise<string> {
    return this.#using(async ({ clientId, scopes }, server) => {
      // Some providers give groups only for this scope, and others refuse it.
      const groups = groupsClaimOf(this.settings) && server.scopes_supported?.includes("groups") ? ["groups"] : [];
      const query = {
        client_id: clientId,
        redirect_uri: redirectUri,
        response_type: "code",
        scope: [...new Set(["openid", ...(scopes ?? ["email", "profile", ...groups])])].join(" "),
        state,
        nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
        code_challenge_method: "S256",
      };
      const page = new URL(server.authorization_endpoint ?? "");
      // The dashboard goes to this address, so it must not be a script.
      oidc.checkProtocol(page, !isLoopback(page.hostname));
      for (const [name, value] of Object.entries(query)) page.searchParams.set(name, value);
      return page.href;
    });
  }

  /** Redeems the provider's answer. None of its tokens is kept. */
  claimsFor({ state, nonce, verifier, redirectUri }: Attempt, answer: URLSearchParams): Promise<Claims> {
    return this.#using(async ({ clientId, clientSecret }, server, options) => {
      const client = { client_id: clientId };
      // Providers disagree on how a Basic header is encoded, so the body is preferred.
      const inBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
      const auth = clientSecret ? (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(clientSecret) : oidc.None();
      const code = oidc.validateAuthResponse(server, client, answer, state);
      const reply = await oidc.authorizationCodeGrantRequest(
        server,
        client,
        auth,
        code,
        redirectUri,
        verifier,
        options,
      );
      const tokens = await oidc.processAuthorizationCodeResponse(server, client, reply, { expectedNonce: nonce });
      await oidc.validateApplicationLevelSignature(server, reply, options);
      const idToken = oidc.getValidatedIdTokenClaims(tokens) as oidc.IDToken;
      if (!server.userinfo_endpoint || isComplete(this.settings, idToken)) return [idToken];
      const more = await oidc.userInfoRequest(server, client, tokens.access_token, options);
      return [idToken, await oidc.processUserInfoResponse(server, client, idToken.sub, more)];
    });
  }

  async #using<T>(
    work: (settings: SsoSettings, server: oidc.AuthorizationServer, options: object) => Promise<T>,
  ): Promise<T> {
    const { clock, env, fetch } = this.hub.services.host;
    const settings = await expandWithSecrets(this.settings, { env }, this.hub.vault);
    const issuer = issuerOf(settings);
    const options = {
      signal: () => AbortSignal.timeout(REPLY_MS),
      [oidc.allowInsecureRequests]: issuer.protocol === "http:",
      [oidc.customFetch]: (url: string, init: object) =>
        fetch(url, init).catch((error: unknown) => {
          throw new SpineError("network", `The identity provider cannot be reached. ${networkFailure(error).message}`);
        }),
    };
    try {
      if (!this.#discovered || this.#discovered.until <= clock.now()) {
        const server = await oidc.processDiscoveryResponse(issuer, await oidc.discoveryRequest(issuer, options));
        this.#discovered = { server, until: clock.now() + HOUR };
      }
      return await work(settings, this.#discovered.server, options);
    } catch (error) {
      throw providerFailure(error);
    }
  }
}
