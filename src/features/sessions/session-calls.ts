import * as z from "zod";
import type { Database } from "../../core/database.ts";
import { defineTool } from "../../core/define-tool.ts";
import type { Tool } from "../../core/tool.ts";

const input = z.object({
  session: z.string().optional().describe("Default: the latest calls of all sessions"),
  before: z.int().positive().optional().describe("Only calls with a lower place in the session"),
  failed: z.boolean().default(false).describe("Only those that failed"),
  contents: z.boolean().default(false).describe("With the stored arguments and results. For people only"),
  limit: z.int().min(1).max(500).default(50),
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
  cache: z.string().nullable(),
  recovery: z.array(z.object({ strategy: z.string(), outcome: z.string() })),
  arguments: z.unknown().optional(),
  result: z.unknown().optional(),
});

export type CallQuery = z.output<typeof input>;
export type CallView = z.input<typeof call>;

export function sessionCalls(db: Database): Tool {
  return defineTool({
    name: "session_calls",
    description: "Page through a session's timeline, newest first: each call's duration, cache layer and retries.",
    group: "sessions",
    effect: "read",
    history: "none",
    input,
    output: z.object({ calls: z.array(call) }),
    examples: [{ limit: 10 }],
    handler: async (query, { caller }) => ({ calls: (await import("./timeline.ts")).timeline(db, caller, query) }),
  });
}
