import { OAuthAuthorizationServer, OAuthError } from "@cloudflare/workers-oauth-provider";
import { SpineError } from "../../../core/errors.ts";
import type { Hub } from "../../../hub.ts";
import { DAY, HOUR, SECOND } from "../../../lib/clock.ts";
import { OAuthRecords, type Token } from "../../../modules/security/index.ts";
import { readText, SMALL_BODY } from "../body.ts";
import { isLoopback, type OriginCheck } from "../origin-check.ts";
import { RateLimit } from "../rate-limit.ts";
import { json } from "../responses.ts";
import { authorize, beginSso, finishSso } from "./browser-flows.ts";
import { CLIENT_KEPT, ClientDocuments } from "./client-documents.ts";
import { SCOPES } from "./grant.ts";
import { SingleSignOn, SSO_CALLBACK } from "./single-sign-on.ts";

const AUTHORIZE = "/oauth/authorize";
const REGISTER = "/oauth/register";
const BROWSER_FLOWS = new Map([
  [`GET ${AUTHORIZE}`, authorize],
  [`POST ${AUTHORIZE}`, authorize],
  ["POST /oauth/sso", beginSso],
  [`GET ${SSO_CALLBACK}`, finishSso],
]);
const RESOURCE_METADATA = /^\/\.well-known\/oauth-protected-resource(\/mcp|\/sse|)$/;
const SERVER_METADATA = "/.well-known/oauth-authorization-server";
const GRANT_IDLE = 30 * DAY;
const REGISTRATIONS_A_MINUTE = 30;

const tokenIdOf = (userId: string): string => userId.replace(/\..*/, "");

type Env = { OAUTH_KV: OAuthRecords };

/**
 * OAuth 2.1 for incoming clients. Each grant is also a row among Spine's tokens, so it is listed, limited and revoked
 * like one. The library knows that row's id, with the host's stamp if it has one, as the grant's user.
 */
export class OAuthServer {
  readonly #env: Env;
  readonly #registrations: RateLimit;
  readonly #documents: ClientDocuments;
  readonly #sso: SingleSignOn;
  #current: { issuer: string; server: OAuthAuthorizationServer<Env> } | undefined;

  constructor(
    private readonly hub: Hub,
    private readonly origins: OriginCheck,
  ) {
    const { host } = hub.services;
    this.#registrations = new RateLimit(host.clock, () => REGISTRATIONS_A_MINUTE);
    const deleted = (key: string): void => {
      const [kind, userId = ""] = key.split(":");
      if (kind === "grant") hub.tokens.revoke(tokenIdOf(userId));
    };
    this.#env = { OAUTH_KV: new OAuthRecords(host, deleted) };
    this.#documents = new ClientDocuments(host, this.#env.OAUTH_KV, () => this.#registrations.spend("", 1));
    this.#sso = new SingleSignOn(hub, this.#env.OAUTH_KV);
  }

  async fetch(incoming: Request): Promise<Response> {
    const issuer = this.origins.base(incoming);
    const { pathname, search } = new URL(incoming.url);
    const server = this.#serverFor(issuer);
    if (!server) {
      throw new SpineError("not_found", "OAuth is off, because this hub is not reached over https or loopback.", {
        hint: "Set serve.publicUrl in its config.json to its https address, or use a token.",
      });
    }
    const resource = RESOURCE_METADATA.exec(pathname)?.[1];
    if (resource !== undefined) {
      return json({
        resource: issuer + resource,
        resource_name: "Spine",
        authorization_servers: [issuer],
        scopes_supported: SCOPES,
        bearer_methods_supported: ["header"],
      });
    }
    if (pathname === REGISTER) this.#registrations.spend("", 1);
    // Behind a proxy the request's own address is not the one that the library has advertised.
    const { method, headers } = incoming;
    const body = method === "POST" ? await readText(incoming, SMALL_BODY) : undefined;
    const request = new Request(issuer + pathname + search, { method, headers: [...headers], body });
    const flow = BROWSER_FLOWS.get(`${method} ${pathname}`);
    if (flow) {
      const oauth = server.getOAuthApi(this.#env);
      return flow({ hub: this.hub, oauth, documents: this.#documents, sso: this.#sso }, request);
    }
    const response = await server.fetch(request, this.#env, {});
    if (!pathname.startsWith(SERVER_METADATA) || response.status !== 200) return response;
    const metadata = (await response.json()) as object;
    return Response.json({ ...metadata, client_id_metadata_document_supported: this.#documents.accepted }, response);
  }

  /** The grant behind an access token that was issued for this hub, or an `auth` error. */
  async verify(accessToken: string, request: Request): Promise<Token> {
    const issuer = this.origins.base(request);
    const found = await this.#serverFor(issuer)?.getOAuthApi(this.#env).unwrapToken(accessToken);
    if (!found || new URL(String(found.audience)).origin !== issuer) {
      throw new SpineError("auth", "The access token is unknown or has expired.", {
        hint: "Refresh it, or sign in again.",
      });
    }
    const grant = this.hub.tokens.require(tokenIdOf(found.userId));
    // A client may have asked for less at a refresh than it was granted.
    return found.scope.includes("call") ? grant : { ...grant, access: "read" };
  }

  #serverFor(issuer: string): OAuthAuthorizationServer<Env> | undefined {
    if (this.#current?.issuer === issuer) return this.#current.server;
    const { protocol, hostname } = new URL(issuer);
    if (protocol !== "https:" && !isLoopback(hostname)) return undefined;
    const { tokens, services } = this.hub;
    const { clock, log } = services.host;
    const server = new OAuthAuthorizationServer<Env>({
      issuer,
      resources: [`${issuer}/mcp`, `${issuer}/sse`, issuer],
      defaultResource: `${issuer}/mcp`,
      authorizeEndpoint: AUTHORIZE,
      clientRegistrationEndpoint: REGISTER,
      clientRegistrationTTL: CLIENT_KEPT / SECOND,
      scopesSupported: [...SCOPES],
      accessTokenTTL: HOUR / SECOND,
      refreshTokenTTL: GRANT_IDLE / SECOND,
      refreshTokenIdleTTL: GRANT_IDLE / SECOND,
      // Desktop editors come back through schemes of their own, such as cursor://.
      allowPrivateUseRedirectUris: true,
      tokenExchangeCallback({ userId }) {
        const id = tokenIdOf(userId);
        if (!tokens.isValid(id)) throw new OAuthError("invalid_grant", { description: "The grant has ended." });
        tokens.renew(id, clock.now() + GRANT_IDLE);
      },
      onError: ({ status, code, description }) => log("info", "OAuth request refused", { status, code, description }),
    });
    this.#current = { issuer, server };
    return server;
  }
}
