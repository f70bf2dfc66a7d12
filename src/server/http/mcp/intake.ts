import { expand } from "../../../core/config/expand.ts";
import { allEntries } from "../../../core/config/projects.ts";
import type { RpcMessage } from "../../../core/mcp.ts";
import type { Hub } from "../../../hub.ts";
import { isObject } from "../../../lib/json/json.ts";
import { loop, SPINE_CLIENT } from "../../mcp/other-hubs.ts";
import { traceContext } from "../callers.ts";

/** Counts the messages in a body for the rate limit. Answers and cancellations are free, so they always pass. */
export function costOf(body: unknown): number {
  const cost = (message: unknown): number => {
    if (!isObject(message) || message.jsonrpc !== "2.0") return 1;
    return message.method === undefined || message.method === "notifications/cancelled" ? 0 : 1;
  };
  return Array.isArray(body) && body.length > 0 ? body.reduce<number>((sum, one) => sum + cost(one), 0) : cost(body);
}

/** Refuses a hub that lists itself as a server: a Spine client arrives at an address that this hub is connecting to. */
export function refuseSelf({ servers, services }: Hub, client: string, request: Request): void {
  if (client !== SPINE_CLIENT) return;
  const { env, config } = services.host;
  const starting = new Set(servers.instances().flatMap(({ status }) => (status.startingSince ? status.name : [])));
  for (const { name, entry } of allEntries(config.current().config)) {
    const { url } = entry;
    const address = url && starting.has(name) ? expand(url, { env, secret: (reference) => reference }) : "";
    if (URL.canParse(address) && new URL(address).host === new URL(request.url).host)
      throw loop("This address is the hub itself, which cannot be its own server.");
  }
}

/** Puts the trace context from a request's headers into its `_meta`, which the servers behind the hub are given. */
export function addTrace({ method, params }: RpcMessage, httpRequest: Request | undefined): void {
  const trace = httpRequest && traceContext(httpRequest);
  if (!trace || method === undefined || !isObject(params)) return;
  const meta = params._meta ?? {};
  if (isObject(meta) && !meta.traceparent) params._meta = { ...meta, ...trace };
}
