import { SpineError } from "../../core/errors.ts";
import type { Hub } from "../../hub.ts";
import type { Cancel } from "../../lib/clock.ts";
import { redactError } from "../../pipeline/redact.ts";
import { AccessControl } from "./access-control.ts";
import { socketSecretOf } from "./callers.ts";
import { McpEndpoints } from "./mcp/endpoints.ts";
import type { SocketState } from "./mcp/socket-setup-recorder.ts";
import type { Wire, WireListener } from "./mcp/wire-connection.ts";
import { OpenRequests } from "./open-requests.ts";
import { OriginCheck } from "./origin-check.ts";
import type { HttpParts } from "./parts.ts";
import { RateLimit } from "./rate-limit.ts";
import { empty, refusal } from "./responses.ts";
import { type Metrics, routes } from "./routes.ts";
import { keptAlive } from "./slow-reply.ts";

/**
 * Counts every call that a token causes against its rate limit, whichever tool or workflow makes it. A call through the
 * returned hub was already counted as an HTTP request, so it is not counted again.
 */
function meterCalls(hub: Hub, limit: RateLimit): { hub: Hub; stop: Cancel } {
  // Nested calls copy their caller, but share its `token` object, which therefore stands for the request.
  const counted = new WeakSet<object>();
  const stop = hub.screen(({ caller: { token }, tool }) => {
    if (token && !tool.indirect && !counted.delete(token)) limit.spend(hub.tokens.budgetOf(token.id), 1);
  });
  const call: Hub["call"] = (name, args, caller, options) => {
    const token = caller.token && { ...caller.token };
    if (token) counted.add(token);
    return hub.call(name, args, { ...caller, token }, options);
  };
  return { hub: { ...hub, call }, stop };
}

export interface HttpOptions extends Pick<HttpParts, "alone"> {
  /** Lets a request without a token in as the owner, with admin rights. The hub must listen on loopback. */
  noAuth: boolean;
  /** Whether a name in the Host header is this machine's, beside loopback and what the config allows. */
  isOwnName(hostname: string): boolean;
  metrics: Metrics;
}

/** The hub as a web-standard `fetch` handler. The host owns the sockets. */
export interface HttpInterface {
  fetch(request: Request): Promise<Response>;
  /** Gives a refusal, or the function that serves MCP on the WebSocket once the host has opened it. */
  admitSocket(request: Request): Promise<Response | ((wire: Wire) => WireListener)>;
  /** Serves a socket that an earlier hub left open. */
  resumeSocket(state: SocketState, wire: Wire): WireListener;
  /** Whether closing now would cut off a request, or reset a rate limit that a token has partly used. */
  isBusy(): boolean;
  /** Refuses new requests, waits up to `graceMs` for calls in flight, and ends every stream and socket. */
  close(graceMs: number): Promise<void>;
}

function preflight(request: Request): Response {
  return empty(204, {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers") ?? "",
    "Access-Control-Max-Age": "600",
  });
}

/**
 * Serves MCP, REST, OAuth and the dashboard for one hub.
 * @example
 * const http = createHttpInterface(hub, { noAuth: false, isOwnName: () => false, metrics });
 * const response = await http.fetch(new Request("http://localhost/health"));
 */
export function createHttpInterface(hub: Hub, options: HttpOptions): HttpInterface {
  const { host, redactor } = hub.services;
  const origins = new OriginCheck(host.config, options.isOwnName, options.noAuth);
  const limit = new RateLimit(host.clock, () => host.config.current().config.limits.requestsPerMinute);
  const accessControl = new AccessControl(hub, origins, options.noAuth, limit);
  const metered = meterCalls(hub, limit);
  const parts: HttpParts = {
    hub: metered.hub,
    origins,
    accessControl,
    open: new OpenRequests(hub),
    alone: options.alone,
  };
  const mcp = new McpEndpoints(parts);
  let stopping = false;

  function refuse(request: Request, thrown: unknown): Response {
    const error = redactError(redactor, thrown);
    const path = new URL(request.url).pathname;
    const response = refusal(request, error, origins.base(request));
    const level = error.type === "unknown" ? "error" : error.type === "rate_limit" ? "debug" : "info";
    const fields = { method: request.method, path: path.slice(0, 200), status: response.status, error: error.message };
    host.log(request.signal.aborted ? "debug" : level, "Request refused", fields);
    return response;
  }

  function checkRequest(request: Request): Record<string, string> | undefined {
    if (!stopping) return origins.check(request);
    throw new SpineError("unavailable", "The hub is stopping.", { fault: { ran: "no", retryAfterMs: 1000 } });
  }

  const app = routes(parts, mcp, options.metrics).onError((error, c) => refuse(c.req.raw, error));
  const answer = (request: Request): Response | Promise<Response> =>
    request.headers.has("spine-keep-alive")
      ? keptAlive(host.clock, Promise.resolve(app.fetch(request)))
      : app.fetch(request);
  return {
    async fetch(request) {
      try {
        const cors = checkRequest(request);
        // Hono answers HEAD by running GET, which would open a stream that nobody ever reads or closes.
        if (request.method === "HEAD" && new URL(request.url).pathname !== "/health") return empty(405);
        const response = cors && request.method === "OPTIONS" ? preflight(request) : await answer(request);
        for (const [name, value] of Object.entries(cors ?? {})) response.headers.set(name, value);
        return response;
      } catch (error) {
        return refuse(request, error);
      }
    },
    async admitSocket(request) {
      try {
        checkRequest(request);
        if (new URL(request.url).pathname !== "/ws") throw new SpineError("not_found", "The WebSocket is at /ws.");
        const requester = await accessControl.authenticate(request, socketSecretOf(request));
        accessControl.countRequests(requester);
        return mcp.socket(requester);
      } catch (error) {
        return refuse(request, error);
      }
    },
    resumeSocket: (state, wire) => mcp.resume(state, wire),
    isBusy: () => limit.isPartlyUsed() || parts.open.all().some((work) => work.isBusy()),
    async close(graceMs) {
      stopping = true;
      await parts.open.close(graceMs);
      mcp.close();
      metered.stop();
    },
  };
}
