import { tryDecodeURIComponent } from "hono/utils/url";
import { type Caller, isPath, OWNER, type Project } from "../../core/caller.ts";
import { SpineError } from "../../core/errors.ts";
import { ownsMachine } from "../../core/oversight.ts";
import type { Token } from "../../modules/security/index.ts";

/** An authenticated request. */
export interface Requester {
  /** The token is absent only under `--no-auth`. */
  token: Token | undefined;
  request: Request;
}

export function bearerOf(request: Request): string | undefined {
  return /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

/** The token may be in the query, because browsers and the SDK's WebSocket client cannot set a header. */
export function socketSecretOf(request: Request): string | undefined {
  return bearerOf(request) ?? new URL(request.url).searchParams.get("access_token") ?? undefined;
}

export function tokenNeeded(): SpineError {
  return new SpineError("auth", "This request needs a token.", {
    hint: "Send `Authorization: Bearer TOKEN`. A colleague gets one through the link from `spine user add NAME`, and the hub's owner from `spine token create NAME`.",
  });
}

function header(request: Request, name: string): string | undefined {
  const value = request.headers.get(name);
  return value ? tryDecodeURIComponent(value) : undefined;
}

export function namedSession(request: Request): string | undefined {
  return header(request, "spine-session");
}

function namedProject({ token, request }: Requester): Project | undefined {
  const id = header(request, "spine-project");
  if (id === undefined) return undefined;
  if (!/^\P{Cc}{1,500}$/u.test(id)) {
    throw new SpineError("validation", "The Spine-Project header is one line of up to 500 characters.");
  }
  // A path would select that folder's servers and policy, which were set up for whoever works on this machine.
  if (isPath(id) && token && !ownsMachine(token)) {
    throw new SpineError("denied", "Only the owner's admin token may name a project by a path on the hub.", {
      hint: "Name it by its git remote, such as github.com/acme/shop.",
    });
  }
  return { id };
}

/** Builds a caller that has no connection. Requests with the same token, client and project count as one. */
export function statelessCaller(requester: Requester, client: string): Caller {
  const { token, request } = requester;
  const project = namedProject(requester);
  return {
    user: token?.user ?? OWNER,
    platform: "web",
    project,
    timeZone: header(request, "spine-time-zone")?.slice(0, 100),
    client,
    connection: `web:${JSON.stringify([token?.id, client, project?.id])}`,
    stateless: true,
    session: namedSession(request),
    chat: header(request, "spine-chat")?.slice(0, 100),
    token: token && {
      id: token.id,
      expiresAt: token.expiresAt,
      signIn: token.kind === "browser" ? { parent: token.parent } : undefined,
    },
    access: token?.access ?? "admin",
    tools: token?.tools,
    granted: token?.granted,
    person: false,
  };
}

/** Whether a request may use a session that was opened with this token. One grant's access tokens may differ in scope. */
export function isSameToken({ token }: Requester, opener: Token | undefined): boolean {
  return token?.id === opener?.id && token?.access === opener?.access;
}

/** REST has no handshake, so its client is the product in `User-Agent`. An admin token or a sign-in there is a person's. */
export function restCaller(requester: Requester): Caller {
  const product = /^[\w.-]{1,100}/.exec(requester.request.headers.get("user-agent") ?? "")?.[0];
  const caller = statelessCaller(requester, product ?? "rest");
  return { ...caller, person: caller.access === "admin" || requester.token?.kind === "browser" };
}

const TRACEPARENT = /^[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-|$)/;

/** A request's W3C trace context, under the keys that MCP's `_meta` has for it. */
export function traceContext({ headers }: Request): Record<string, string> | undefined {
  const traceparent = headers.get("traceparent");
  if (!traceparent || !TRACEPARENT.test(traceparent)) return undefined;
  const [tracestate, baggage] = [headers.get("tracestate"), headers.get("baggage")];
  return { traceparent, ...(tracestate && { tracestate }), ...(baggage && { baggage }) };
}
