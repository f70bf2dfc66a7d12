import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { parseExact } from "../../../lib/json/exact-json.ts";
import { clip } from "../../../lib/json/json.ts";
import { type FoundCall, findCalls, inGroups, mayReadContents, rest } from "../sessions/call-search.ts";
import { requireSession, type SessionSize, sessionSizes } from "../sessions/session-table.ts";

const MESSAGE_CHARS = 1000;

function viewOf({ at, ok, recovery, args, result, message, ...row }: FoundCall, told: boolean): CallView {
  return {
    ...row,
    at: isoTime(at),
    ok: ok === 1,
    message: told && message !== null ? clip(String(message), MESSAGE_CHARS) : undefined,
    recovery: JSON.parse(recovery ?? "[]"),
    arguments: args ? parseExact(args) : undefined,
    result: result ? parseExact(result) : undefined,
  };
}

/** The first `count` calls that fit the query, newest first. */
async function latest(host: Host, context: RequestContext, query: CallQuery, count: number): Promise<FoundCall[]> {
  const { caller, signal } = context;
  const filter = { ...query, since: query.since ? Date.parse(query.since) : 0 };
  const among = (group: SessionSize[]): Promise<FoundCall[]> => findCalls(host, context, group, filter, count);
  if (query.session !== undefined) return among([requireSession(host.db, caller.user, query.session)]);
  // The latest calls of any kind are in the latest sessions.
  const sessions = sessionSizes(host.db, caller, undefined, query.failed || query.query ? -1 : count);
  let found: FoundCall[] = [];
  for (const group of inGroups(sessions)) {
    // No session has a call from after it was last used.
    if (group.every(({ used_at }) => used_at < (found[count - 1]?.at ?? filter.since))) break;
    await rest(host, signal);
    found = [...found, ...(await among(group))].sort((a, b) => b.at - a.at).slice(0, count);
  }
  return found;
}

const input = z.object({
  session: z.string().optional().describe("Default: the latest calls of all sessions"),
  before: z.int().positive().optional().describe("Only calls with a lower place in the session"),
  failed: z.boolean().default(false).describe("Only those that failed"),
  query: z.string().optional().describe("Words in the tool's name and, for people, in what is stored of the call"),
  since: z.iso.datetime({ offset: true }).optional(),
  contents: z.boolean().default(false).describe("With the stored arguments and results. For people only"),
  limit: z.int().min(1).max(500).default(50),
  offset: z.int().min(0).max(10_000).default(0),
});

const call = z.object({
  id: z.string(),
  session: z.string(),
  client: z.string(),
  place: z.int().describe("In its session, from 1"),
  tool: z.string(),
  at: z.string(),
  ms: z.number().nullable(),
  ok: z.boolean(),
  error: z.string().nullable().describe("Null also when the failure was the tool's own answer"),
  message: z.string().optional().describe("Why it failed. For people only"),
  cache: z.string().nullable(),
  recovery: z.array(z.object({ strategy: z.string(), outcome: z.string() })),
  arguments: z.unknown().optional(),
  result: z.unknown().optional(),
});

export type CallQuery = z.output<typeof input>;
export type CallView = z.input<typeof call>;

export function sessionCalls(host: Host): Tool {
  return defineTool({
    name: "session_calls",
    description: "Page through a session's timeline, newest first: each call's duration, cache layer and retries.",
    group: "sessions",
    effect: "read",
    history: "none",
    input,
    output: z.object({ calls: z.array(call), next_offset: z.int().nullable() }),
    examples: [{ limit: 10 }],
    async handler(query, context) {
      const told = mayReadContents(context.caller);
      if (query.contents && !told)
        throw new SpineError(
          "denied",
          "Stored arguments and results are for people, with an admin token for all tools.",
        );
      const end = query.offset + query.limit;
      const found = await latest(host, context, query, end + 1);
      const calls = found.slice(query.offset, end).map((one) => viewOf(one, told));
      return { calls, next_offset: found.length > end ? end : null };
    },
  });
}
