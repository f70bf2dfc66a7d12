import { Buffer } from "node:buffer";
import { requireAccess } from "../../../core/access.ts";
import type { Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { CallOutcome } from "../../../core/tool/call.ts";
import { isFailure, resultObject } from "../../../core/tool/result.ts";
import { type Tool, usesHubAccount } from "../../../core/tool/tool.ts";
import { unicodeEscaped } from "../../../lib/json/inert.ts";
import { chatCaller } from "../../../modules/memory/index.ts";
import { LISTING_TIMEOUT, SEARCH_TIMEOUT } from "../../../pipeline/tool-registry.ts";
import { findTool, toolListing, viewOf } from "../../operations/tool-listing.ts";
import { readJson } from "../body.ts";
import { type Requester, restCaller, traceContext } from "../callers.ts";
import type { HttpParts } from "../parts.ts";
import { failure, json } from "../responses.ts";

/** The tool ran, and answered with an error of its own. */
const TOOL_FAILED = 422;
const BAD_GATEWAY = 502;

/** Puts the report that MCP has in `_meta["spine/call"]` into headers, as ASCII JSON. */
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
    // The name goes through UTF-8, because it may hold half a surrogate pair, which cannot be percent-encoded.
    ...(session && { "Spine-Session": encodeURIComponent(Buffer.from(session).toString()) }),
  };
}

/** A call that acts with the hub's outside accounts is always recorded. An analysis may ask its LLM. */
function maySkipHistory({ toolRegistry }: HttpParts["hub"], name: string): boolean {
  const tool = toolRegistry.builtIn(name);
  return tool !== undefined && !usesHubAccount(tool) && tool.group !== "analysis";
}

export async function callTool({ hub, open }: HttpParts, requester: Requester, name: string): Promise<Response> {
  const { request } = requester;
  const caller = restCaller(requester);
  const args = await readJson(request, hub.services.host.capacity);
  const fresh = /no-cache/i.test(request.headers.get("cache-control") ?? "");
  const unrecorded = request.headers.get("spine-history") === "off" && maySkipHistory(hub, name);
  return open.during(requester, async (signal) => {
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
  await hub.toolRegistry.upstreams.discover({ caller, signal }, LISTING_TIMEOUT).catch(() => undefined);
  return hub.toolRegistry.usable(caller);
}

export async function listTools({ hub }: HttpParts, requester: Requester): Promise<Response> {
  const { url, signal } = requester.request;
  const timeout = new URL(url).searchParams.has("wait") ? SEARCH_TIMEOUT : LISTING_TIMEOUT;
  return json(await toolListing(hub, { caller: restCaller(requester), signal }, timeout));
}

export async function showTool({ hub }: HttpParts, requester: Requester, name: string): Promise<Response> {
  const caller = restCaller(requester);
  const { url, signal } = requester.request;
  const tool = await findTool(hub, name, { caller, signal }, new URL(url).searchParams.has("call"));
  requireAccess(caller, tool);
  // A person may read what is kept from a model, and learns from the call why it is.
  if (caller.person || hub.toolRegistry.isVisibleTo(caller, tool)) return json(viewOf(tool));
  throw new SpineError("denied", `${tool.name} is denied by policy, or has changed and awaits approval.`);
}

/** The globs in a query parameter, which may be repeated or hold several. An empty one counts as left out. */
export function globsIn(query: URLSearchParams, name: string): string[] | undefined {
  return (
    query
      .getAll(name)
      .join()
      .match(/[^\s,]+/g) ?? undefined
  );
}

/** Hooks run beside a client and share its token, which must not be an admin's. They reach only its user's sessions. */
export async function takeHookEvent({ hub }: HttpParts, requester: Requester): Promise<Response> {
  const own = restCaller(requester);
  if (own.access === "read" || own.tools) {
    throw new SpineError("denied", "Hooks need a token that may call any tool.", {
      hint: "Make one on the dashboard's Tokens page, with the scope call and no list of tools.",
    });
  }
  const caller: Caller = { ...chatCaller(own, own.chat), access: "admin", person: true };
  const outcome = await hub.call("hook_event", await readJson(requester.request, hub.services.host.capacity), caller);
  if (outcome.error) throw outcome.error;
  return json(resultObject(outcome.result));
}
