import type { AuthRequest, OAuthHelpers } from "@cloudflare/workers-oauth-provider";
import type { Hub } from "../../../hub.ts";
import { MINUTE } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";
import type { Token } from "../../../modules/security/index.ts";

/** A grant is for a model's client, so it never has the operations for people. */
export const SCOPES = ["read", "call"] as const;

/** The library keeps a code for this long. Redeeming the code gives the grant its real lifetime. */
const UNREDEEMED_FOR = 10 * MINUTE;

/** What a person has allowed on the consent page. */
export interface Consent {
  request: AuthRequest;
  name: string;
  readOnly: boolean;
}

/** Makes a grant that is no wider than its giver and ends with `parent`. Gives the client's address, with the code. */
export async function grant(
  { tokens, services }: Hub,
  oauth: OAuthHelpers,
  { request, name, readOnly }: Consent,
  giver: Pick<Token, "user" | "access" | "tools" | "parent">,
): Promise<string> {
  const { user, tools, parent } = giver;
  const access = readOnly || giver.access === "read" ? "read" : "call";
  const expiresAt = services.host.clock.now() + UNREDEEMED_FOR;
  const { id } = tokens.mint(
    { kind: "oauth", name: clip(name, 100), user, access, tools, expiresAt, parent },
    { user, client: name },
  );
  const scope = access === "read" ? ["read"] : [...SCOPES];
  // The library starts each of its tokens with this.
  const userId = services.host.stamp?.(id) ?? id;
  return (await oauth.completeAuthorization({ request, userId, scope, metadata: {}, props: {} })).redirectTo;
}
