import { SpineError } from "../../../core/errors.ts";
import { VERSION } from "../../../core/version.ts";
import { isoTime } from "../../../lib/clock.ts";
import { isObject } from "../../../lib/json/json.ts";
import { readJson, SMALL_BODY } from "../body.ts";
import { type Requester, restCaller } from "../callers.ts";
import { ssoName } from "../oauth/sso-name.ts";
import type { HttpParts } from "../parts.ts";
import { empty, json } from "../responses.ts";

// A browser keeps a bearer token, not a cookie: a cookie for localhost would go to every other port there too.

export const signInMethods = ({ hub }: HttpParts): Response => json({ sso: ssoName(hub) ?? null });

async function codeIn(request: Request): Promise<string> {
  const body = await readJson(request, SMALL_BODY);
  if (isObject(body) && typeof body.code === "string") return body.code.trim();
  throw new SpineError("validation", 'Signing in needs {"code": "..."}.', {
    hint: "`spine call token_sign_in_code` makes a code.",
  });
}

/** Says whom a code or an invitation is for, without spending it. */
export async function previewSignIn({ hub }: HttpParts, request: Request): Promise<Response> {
  return json({ user: hub.tokens.peek(await codeIn(request)).user });
}

export async function signIn({ hub }: HttpParts, request: Request): Promise<Response> {
  const { token, expiresAt } = hub.tokens.signIn(await codeIn(request));
  return json({ token, expires_at: expiresAt && isoTime(expiresAt) });
}

/** Only a browser's own sign-in ends. A token that was pasted into the page stays good for its other uses. */
export function signOut({ hub }: HttpParts, { token }: Requester): Response {
  if (token?.kind === "browser") hub.tokens.revoke(token.id);
  return empty(204);
}

export function whoAmI({ hub }: HttpParts, requester: Requester): Response {
  const { user, access, tools } = restCaller(requester);
  const { token } = requester;
  return json({
    user,
    scope: access,
    tools: tools ?? null,
    token: token ? { id: token.id, name: token.name, kind: token.kind } : null,
    expires_at: token?.expiresAt ? isoTime(token.expiresAt) : null,
    linked: hub.users.store.issuersOf(user).length > 0,
    version: VERSION,
  });
}
