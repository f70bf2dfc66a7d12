import { SpineError } from "../../core/errors.ts";
import { MINUTE } from "../../lib/clock.ts";
import { readText } from "../../server/http/body.ts";
import { bearerOf, socketSecretOf, tokenNeeded } from "../../server/http/callers.ts";
import { type Bindings, DIRECTORY, noSuchTenant } from "./bindings.ts";
import { CAPACITY } from "./host.ts";
import { isStamped } from "./keys.ts";

/** The endpoints that take no token, or take one of another kind. */
const OPEN = /^\/(oauth\/|\.well-known\/oauth-|webhooks\/|api\/sign-in(\/preview)?\/?$)/;

async function admitAnonymous({ headers }: Request, env: Bindings, host: string): Promise<void> {
  const { success } = await env.STRANGERS.limit({ key: `${host} ${headers.get("cf-connecting-ip")}` });
  if (!success) {
    throw new SpineError("rate_limit", "This address has made too many requests without a token.", {
      fault: { ran: "no", retryAfterMs: MINUTE },
    });
  }
  if ((await env.KV.get(DIRECTORY + host)) === null) throw noSuchTenant(host);
}

/** A webhook's body is read whole before its signature is known. GitHub always declares the length. */
async function checkPayload(request: Request): Promise<void> {
  const { headers, body } = request;
  if (body && !headers.has("content-length")) throw new SpineError("validation", "A webhook needs a Content-Length.");
  // This throws, once it has read enough for the sender to hear the refusal.
  if (Number(headers.get("content-length")) > CAPACITY.messageBytes) await readText(request, CAPACITY);
}

/** Throws unless the request may reach its tenant's object, which costs money to create or wake. */
export async function admit(request: Request, env: Bindings): Promise<void> {
  const { hostname, pathname, origin } = new URL(request.url);
  if (pathname.startsWith("/webhooks/")) await checkPayload(request);
  const secret = pathname === "/ws" ? socketSecretOf(request) : bearerOf(request);
  if (secret !== undefined && isStamped(env, hostname, secret)) return;
  // Only the tenant's config says whether a page of another origin may read the refusal, and so find OAuth.
  const crossOrigin = secret === undefined && (request.headers.get("origin") ?? origin) !== origin;
  if (OPEN.test(pathname) || crossOrigin) return admitAnonymous(request, env, hostname);
  if (secret === undefined) throw tokenNeeded();
  throw new SpineError("auth", "This hub does not know the token.", {
    hint: "A token works only at the address where it was made. An admin there, or the operator, makes a new one.",
  });
}
