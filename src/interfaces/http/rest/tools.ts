import { Buffer } from "node:buffer";
import { requireAccess } from "../../../core/access.ts";
import type { CallOutcome } from "../../../core/call.ts";
import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { unicodeEscaped } from "../../../core/inert.ts";
import { isFailure, resultObject } from "../../../core/result.ts";
import type { Tool } from "../../../core/tool.ts";
import { LISTING_PATIENCE, SEARCH_PATIENCE } from "../../../pipeline/catalogue.ts";
import { toolListing, viewOf } from "../../operations/tool-listing.ts";
import { readJson } from "../body.ts";
import { restCaller, type Visitor } from "../callers.ts";
import type { HttpParts } from "../parts.ts";
import { failure, json } from "../responses.ts";
import { traceContext } from "../trace.ts";

/** The tool ran, and answered with an error of its own. */
const TOOL_FAILED = 422;
const BAD_GATEWAY = 502;

/** What `_meta["spine/call"]` says over MCP, as JSON in which every character is fit for a header. */
function reportHeaders(outcome: CallOutcome): Record<string, string> {
  const { id, session, ms, attempts, cache, notices, tool } = outcome.report;
  const call = JSON.stringify({
    id,
    ms,
    attempts,
    cache,
    tool,
    ...(!outcome.error && "mcp" in outcome.result && { mcp: true }),
    ...(notices.length > 0 && { notices: [...new Set(notices)] }),
  });
  return {
    "Spine-Call": call.replace(/[^ -~]/g, unicodeEscaped),
    // Through UTF-8, because a name may hold half a surrogate pair, which cannot be percent-encoded.
    ...(session && { "Spine-Session": encodeURIComponent(Buffer.from(session).toString()) }),
  };
}

/** The groups of tools that no page calls for its own sake, and that act with the hub's outside accounts. */
const OUTWARD = ["github", "notion", "llm", "analysis"];

function isPagesOwn({ catalogue }: HttpParts["hub"], name: string): boolean {
  const tool = catalogue.builtIn(name);
  return tool !== undefined && !OUTWARD.includes(tool.group);
}

export async function callTool({ hub, open }: HttpParts, visitor: Visitor, name: string): Promise<Response> {
  const { request } = visitor;
  const caller = restCaller(visitor);
  const args = await readJson(request, hub.services.host.capacity);
  const fresh = /no-cache/i.test(request.headers.get("cache-control") ?? "");
  const unrecorded = request.headers.get("spine-history") === "off" && isPagesOwn(hub, name);
  return open.during(visitor, async (signal) => {
    const outcome = await hub.call(name, args, caller, { signal, fresh, unrecorded, meta: traceContext(request) });
    const headers = reportHeaders(outcome);
    if (!outcome.error)
      return json(resultObject(outcome.result), isFailure(outcome.result) ? TOOL_FAILED : 200, headers);
    signal.throwIfAborted();
    // A 401 would tell the client that its own token is bad, when it is a service behind the hub that refused.
    const status = outcome.error.type === "auth" ? BAD_GATEWAY : undefined;
    const withStack = Boolean(hub.services.host.env.SPINE_DEBUG);
    return failure(outcome.error, { status, headers, recovery: outcome.report.recovery, withStack });
  });
}

/** The caller's tools, after a moment's wait for servers whose tools have never been seen. */
export async function reachableTools({ hub }: HttpParts, caller: Caller, signal: AbortSignal): Promise<Tool[]> {
  await hub.catalogue.upstreams.discover({ caller, signal }, LISTING_PATIENCE).catch(() => undefined);
  return hub.catalogue.usable(caller);
}

export async function listTools({ hub }: HttpParts, visitor: Visitor): Promise<Response> {
  const { url, signal } = visitor.request;
  const patience = new URL(url).searchParams.has("wait") ? SEARCH_PATIENCE : LISTING_PATIENCE;
  return json(await toolListing(hub, { caller: restCaller(visitor), signal }, patience));
}

export async function showTool({ hub }: HttpParts, visitor: Visitor, name: string): Promise<Response> {
  const caller = restCaller(visitor);
  const tool = await hub.catalogue.find(name, { caller, signal: visitor.request.signal });
  requireAccess(caller, tool);
  // A person may read what is kept from a model, and learns from the call why it is.
  if (caller.person || hub.catalogue.offers(caller, tool)) return json(viewOf(tool));
  throw new SpineError("denied", `${tool.name} is denied by policy, or has changed and awaits approval.`);
}
