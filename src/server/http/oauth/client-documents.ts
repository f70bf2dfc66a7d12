import type { ClientInfo } from "@cloudflare/workers-oauth-provider";
import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { tooLarge } from "../../../core/limits.ts";
import { networkFailure, readBody } from "../../../core/network/network-failure.ts";
import { withTimeLimit } from "../../../core/network/time-limit.ts";
import { DAY, MINUTE, SECOND } from "../../../lib/clock.ts";
import type { OAuthRecords } from "../../../modules/security/index.ts";

const MOST_KB = 5;
const LONGEST_ADDRESS = 2048;
const FETCH_MS = 10 * SECOND;
/** How long a client is kept without use, whether it has registered or has a document. */
export const CLIENT_KEPT = 90 * DAY;

const texts = z.array(z.string());
const documentSchema = z.object({
  client_id: z.string(),
  client_name: z.string().trim().min(1),
  redirect_uris: texts.min(1),
  grant_types: texts.default(["authorization_code"]),
  response_types: texts.default(["code"]),
  token_endpoint_auth_method: z.string().default("none"),
  token_endpoint_auth_methods_supported: texts.optional(),
  client_secret: z.never().optional(),
  client_secret_expires_at: z.never().optional(),
});

interface StoredClient extends ClientInfo {
  /** In seconds. The library extends it for as long as the client refreshes its tokens. */
  registrationExpiresAt: number;
  freshUntil: number;
}

/** No id that registration gives out looks like this. */
export const isDocumentId = (clientId: string): boolean => /^https:/i.test(clientId);

const invalid = (problem: string): SpineError =>
  new SpineError("validation", `The app's metadata document ${problem}.`);

/** An address that parsing would change is refused, so that the one that is shown is the one that is fetched. */
function addressOf(clientId: string): URL {
  const url = clientId.length <= LONGEST_ADDRESS ? URL.parse(clientId) : null;
  if (url && url.pathname !== "/" && url.origin + url.pathname + url.search === clientId) return url;
  throw invalid("needs a plain https address with a path, and with no login, fragment or dot segment");
}

function clientIn(text: string, clientId: string): ClientInfo {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw invalid("is not JSON");
  }
  const { data, error } = documentSchema.safeParse(parsed);
  if (!data) throw invalid(`has a missing or wrong "${String(error.issues[0]?.path[0] ?? "client_id")}"`);
  if (data.client_id !== clientId) throw invalid('has a "client_id" other than its own address');
  const methods = data.token_endpoint_auth_methods_supported ?? [data.token_endpoint_auth_method];
  if (!methods.includes("none") || methods.some((method) => method.startsWith("client_secret")))
    throw invalid('must offer "none" as its way to authenticate, and no shared secret');
  if (!data.grant_types.includes("authorization_code") || !data.response_types.includes("code"))
    throw invalid("does not offer the authorization code flow");
  return {
    clientId,
    clientName: data.client_name,
    redirectUris: data.redirect_uris,
    grantTypes: data.grant_types.filter((type) => type === "authorization_code" || type === "refresh_token"),
    responseTypes: ["code"],
    tokenEndpointAuthMethod: "none",
  };
}

/** The shortest time covers the consent page and its answer, and spares the document's host. */
function freshFor(headers: Headers): number {
  const control = headers.get("cache-control") ?? "";
  const seconds = /no-store|no-cache/i.test(control) ? 0 : Number(/\bmax-age="?(\d+)/i.exec(control)?.[1] ?? 0);
  return Math.min(Math.max(seconds * SECOND, MINUTE), DAY);
}

/**
 * Clients whose id is the address of a document that describes them. The library could fetch those itself, but only on
 * Cloudflare and past the address guard. So each is stored as a registration when a person comes to authorize it, and
 * the token endpoint never depends on the document's host.
 */
export class ClientDocuments {
  constructor(
    private readonly host: Host,
    private readonly records: OAuthRecords,
    /** Throws when too many are being fetched. */
    private readonly countFetch: () => void,
  ) {}

  get accepted(): boolean {
    return this.host.config.current().config.serve.clientDocuments;
  }

  async load(clientId: string): Promise<void> {
    if (!this.accepted) throw invalid("is of no use here, since this hub takes only clients that register");
    const url = addressOf(clientId);
    const { clock } = this.host;
    const key = `client:${clientId}`;
    const stored = (await this.records.get(key, "json")) as StoredClient | null;
    if (stored && stored.freshUntil > clock.now()) return;
    this.countFetch();
    const expired = (): Error => new SpineError("timeout", `${url.host} did not answer in ${FETCH_MS / SECOND} s.`);
    const { text, headers } = await withTimeLimit(clock, { ms: FETCH_MS, expired }, undefined, (signal) =>
      this.#fetch(url, signal),
    );
    const client: StoredClient = {
      ...clientIn(text, clientId),
      registrationExpiresAt: Math.floor((clock.now() + CLIENT_KEPT) / SECOND),
      freshUntil: clock.now() + freshFor(headers),
    };
    await this.records.put(key, JSON.stringify(client), { expiration: client.registrationExpiresAt });
  }

  async #fetch(url: URL, signal: AbortSignal): Promise<{ text: string; headers: Headers }> {
    const { config, fetch, fetchPublic } = this.host;
    const trusted = config.current().config.serve.clientDocumentHosts.map((name) => name.trim().toLowerCase());
    const send = trusted.includes(url.host) ? fetch : fetchPublic;
    const init = { headers: { Accept: "application/json" }, redirect: "manual", signal } as const;
    const response = await send(url.href, init).catch((thrown: unknown) => {
      const { type, message } = networkFailure(thrown);
      const hint =
        type === "denied"
          ? "The hub's owner can allow it in serve.clientDocumentHosts."
          : "If the hub has no way to the Internet, its owner sets serve.clientDocuments to false.";
      throw new SpineError(type, `The app's metadata document could not be fetched. ${message}`, { hint });
    });
    if (response.status !== 200) {
      await response.body?.cancel();
      throw invalid(`could not be fetched: ${url.host} answered with status ${response.status}`);
    }
    const refusal = (): SpineError => tooLarge("The app's metadata document", `${MOST_KB} KB`);
    const text = new TextDecoder().decode(await readBody(response, MOST_KB * 1024, refusal));
    return { text, headers: response.headers };
  }
}
