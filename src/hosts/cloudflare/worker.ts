import { messageOf, SpineError, toSpineError } from "../../core/errors.ts";
import { dashboardFile } from "../../server/http/dashboard/files.ts";
import { isLoopback } from "../../server/http/origin-check.ts";
import { json, refusal } from "../../server/http/responses.ts";
import { admit } from "./admission.ts";
import type { Bindings } from "./bindings.ts";
import { forward } from "./forward.ts";
import { tenantLog } from "./host.ts";
import { requireSecrets } from "./keys.ts";
import { handleOperatorRequest } from "./operator.ts";

export { Tenant } from "./tenant.ts";

function objectFailure(host: string, error: unknown): never {
  tenantLog(host)("error", "The tenant's object failed", { error: messageOf(error) });
  if ((error as { overloaded?: boolean }).overloaded) {
    throw new SpineError("unavailable", "This hub has more requests than it can take.", {
      fault: { ran: "no", retryAfterMs: 1000 },
    });
  }
  throw new SpineError("outcome_unknown", "The hub was restarted before it had answered.");
}

async function route(request: Request, env: Bindings): Promise<Response> {
  const { protocol, hostname, pathname } = new URL(request.url);
  if (pathname === "/health") return json({ status: "ok" });
  if (protocol !== "https:" && !isLoopback(hostname) && !hostname.endsWith(".localhost"))
    throw new SpineError("denied", "This hub is served only over https.", { hint: `Use https://${hostname}.` });
  requireSecrets(env);
  if (pathname.startsWith("/operator/")) return handleOperatorRequest(request, env);
  const file = ["/", "/callback", "/invite"].includes(pathname)
    ? "index.html"
    : /^\/assets\/([^/]+)$/.exec(pathname)?.[1];
  if (file && request.method === "GET") return dashboardFile(request, file);
  await admit(request, env);
  return forward(request, env.TENANTS.getByName(hostname)).catch((error: unknown) => objectFailure(hostname, error));
}

/** A tenant is a host name, so that each has an origin of its own: OAuth's discovery and a browser's storage need that. */
export default {
  fetch: (request: Request, env: Bindings): Promise<Response> =>
    route(request, env).catch((error: unknown) => refusal(request, toSpineError(error), new URL(request.url).origin)),
};
