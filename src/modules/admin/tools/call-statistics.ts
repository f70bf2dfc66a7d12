import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { commitInSlices } from "../../../db/slices.ts";
import { isoTime } from "../../../lib/clock.ts";
import { hasCalls, hasUntalliedCalls } from "../../memory/storage.ts";
import type { AdminParts } from "../parts.ts";
import { counter } from "../statistics/counting.ts";
import {
  emptyTally,
  merge,
  percentile,
  RANGES,
  type RangeName,
  read,
  startOf,
  type Tally,
} from "../statistics/tally.ts";

const TOOLS_SHOWN = 10;
const CATCH_UP_MS = 300;
/** The longest preview that stands in a shortened result's place. */
const PREVIEW_CHARS = 4000;

function figuresOf(tally: Tally): Statistics["steps"][number] {
  return { calls: tally.calls, errors: tally.errors, p50_ms: percentile(tally, 0.5), p95_ms: percentile(tally, 0.95) };
}

function charsOf(tools: readonly Tool[]): number {
  return tools.reduce(
    (sum, { name, description, inputSchema }) => sum + JSON.stringify({ name, description, inputSchema }).length,
    0,
  );
}

function keptOut({ host, toolRegistry }: AdminParts, caller: Caller, since: number): Statistics["kept_out"] {
  const model: Caller = { ...caller, person: false };
  const listed = toolRegistry.listed(model);
  const behind = toolRegistry.usable(model).filter(({ upstream }) => upstream);
  const sql =
    "SELECT count(*) AS results, total(max(chars - ?, 0)) AS chars FROM withheld_results WHERE user = ? AND at >= ?";
  const withheld = host.db.get<{ results: number; chars: number }>(sql, PREVIEW_CHARS, caller.user, since);
  return {
    results: withheld?.results ?? 0,
    result_chars: withheld?.chars ?? 0,
    server_tools: behind.length,
    server_tool_chars: charsOf(behind),
    listed_chars: charsOf(listed),
  };
}

async function report(parts: AdminParts, caller: Caller, name: RangeName): Promise<Statistics> {
  const { host } = parts;
  const { db, clock } = host;
  const { user } = caller;
  const deadline = clock.now() + CATCH_UP_MS;
  const countSlice = counter(host, user);
  let partial = hasUntalliedCalls(db, user);
  await commitInSlices(host, () => {
    partial &&= db.transaction(countSlice);
    return partial && clock.now() < deadline;
  });

  const range = RANGES[name];
  const since = startOf(range, clock.now());
  const sql = "SELECT start, tally FROM call_tallies WHERE user = ? AND width = ? AND start >= ?";
  const rows = db.all<{ start: number; tally: string }>(sql, user, range.width, since);
  const stored = new Map(rows.map(({ start, tally }) => [start, read(tally)]));
  const steps = Array.from(
    { length: range.steps },
    (_, index) => stored.get(since + index * range.width) ?? emptyTally(),
  );
  const total = steps.reduce(merge, emptyTally());
  return {
    since: isoTime(since),
    step_ms: range.width,
    partial,
    any_calls: hasCalls(db, user) || db.get("SELECT 1 FROM call_tallies WHERE user = ?", user) !== undefined,
    total: figuresOf(total),
    steps: steps.map(figuresOf),
    cache: { lookups: total.lookups, hits: total.hits },
    recovery: { faults: total.faults, recovered: total.recovered },
    kept_out: keptOut(parts, caller, since),
    tools: [...total.tools]
      .sort(([, [a]], [, [b]]) => b - a)
      .slice(0, TOOLS_SHOWN)
      .map(([tool, [calls, errors, timed, ms]]) => ({ tool, calls, errors, mean_ms: timed > 0 ? ms / timed : null })),
  };
}

const figures = z.object({
  calls: z.int(),
  errors: z.int(),
  p50_ms: z.number().nullable(),
  p95_ms: z.number().nullable(),
});

const output = z.object({
  since: z.string().describe("The start of the first step"),
  step_ms: z.int(),
  partial: z.boolean().describe("Some calls are not counted yet: ask again"),
  any_calls: z.boolean().describe("Calls have been made, in this range or not"),
  total: figures,
  steps: z.array(figures),
  cache: z.object({ lookups: z.int(), hits: z.int() }),
  recovery: z.object({ faults: z.int().describe("Calls that needed recovery"), recovered: z.int() }),
  kept_out: z.object({
    results: z.int().describe("Results that were shortened"),
    result_chars: z.int().describe("What of them was never sent"),
    server_tools: z.int(),
    server_tool_chars: z.int().describe("The definitions of the servers' tools"),
    listed_chars: z.int().describe("The definitions that Spine lists in their place"),
  }),
  tools: z.array(z.object({ tool: z.string(), calls: z.int(), errors: z.int(), mean_ms: z.number().nullable() })),
});

export type Statistics = z.input<typeof output>;

export function callStatistics(parts: AdminParts): Tool {
  return defineTool({
    name: "call_statistics",
    description: "Usage statistics over time: volume, failures, percentiles, cache hits and the busiest tools.",
    group: "dashboard",
    effect: "read",
    history: "none",
    input: z.object({ range: z.enum(["hour", "day", "week", "month"]).default("day") }),
    output,
    examples: [{ range: "week" }],
    handler: async ({ range }, { caller }) => report(parts, caller, range),
  });
}
