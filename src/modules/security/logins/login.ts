import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from "@modelcontextprotocol/client";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { withTimeLimit } from "../../../core/network/time-limit.ts";
import { SECOND } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import { shellWord } from "../../../lib/wording.ts";
import type { Address } from "../vault/secret.ts";

const ISSUER_ANSWER_MS = 20 * SECOND;
const RENEW_EARLY_MS = 30 * SECOND;

/** One user's login to one server, as the vault holds it. */
export interface Login {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  client: OAuthClientInformationMixed;
  tokens: OAuthTokens;
  /** What the sign-in asked for. An issuer that grants exactly this need not say so. */
  scope?: string;
  renewAt?: number;
}

/** Identifies a login by its user and its server. */
export interface Account {
  server: string;
  url: URL;
  user: string;
}

/** The address includes the URL, so that an entry which is pointed elsewhere does not send its token there. */
export function addressOf({ server, url, user }: Account): Address {
  return { user, kind: "login", name: `${server} ${sha256(url.href).slice(0, 32)}` };
}

export function serverOf({ name }: Address): string {
  return name.slice(0, name.lastIndexOf(" "));
}

export function withTokens(login: Omit<Login, "tokens">, tokens: OAuthTokens, now: number): Login {
  const lifetime = tokens.expires_in ? tokens.expires_in * SECOND : undefined;
  return { ...login, tokens, renewAt: lifetime && now + lifetime - Math.min(RENEW_EARLY_MS, lifetime / 10) };
}

/** `status` marks the refusal of a request that had no login, which recovery tries once more. */
export function loginNeeded({ server, user }: Account, problem: string, status?: 401): SpineError {
  const command = `spine login ${shellWord(server)}${user === OWNER ? "" : ` --user ${shellWord(user)}`}`;
  const inBrowser = user === OWNER ? "" : "to sign in on the Servers page of the hub's dashboard, or ";
  const otherwise = status ? " If the server takes a key instead, check the entry's headers." : "";
  return new SpineError("auth", `${problem} Sign in with \`${command}\`.`, {
    hint: `Ask the user ${inBrowser}to run \`${command}\`, then call again.${otherwise}`,
    details: status && { status },
    fault: { ran: "no", lasting: true },
  });
}

/** A fetch that gives up on a silent issuer, and that reads the whole reply within that time. */
export function issuerFetch(host: Host): typeof fetch {
  const limit = { ms: ISSUER_ANSWER_MS, expired: () => new Error("no answer in time") };
  return (input, init) =>
    withTimeLimit(host.clock, limit, undefined, async (signal) => {
      const response = await host.fetch(input, { ...init, signal });
      return new Response((await response.text()) || null, { status: response.status, headers: [...response.headers] });
    });
}
