import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import type { DashboardParts } from "../parts.ts";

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
  any_calls: z.boolean().describe("The history has calls, in this range or not"),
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

export function callStatistics(parts: DashboardParts): Tool {
  return defineTool({
    name: "call_statistics",
    description: "Usage statistics over time: volume, failures, percentiles, cache hits and the busiest tools.",
    group: "dashboard",
    effect: "read",
    history: "none",
    input: z.object({ range: z.enum(["hour", "day", "week", "month"]).default("day") }),
    output,
    examples: [{ range: "week" }],
    handler: async ({ range }, { caller }) => (await import("../statistics/report.ts")).report(parts, caller, range),
  });
}
