import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { allEntries } from "../../../core/config/projects.ts";
import { actingFor, visibleUser } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { commitInSlices } from "../../../db/slices.ts";
import { isoTime } from "../../../lib/clock.ts";
import { groupBy } from "../../../lib/group-by.ts";
import { WORKFLOW_PREFIX } from "../../../pipeline/tool-registry.ts";
import { type AdminParts, forPeople } from "../parts.ts";
import { counter } from "../statistics/counting.ts";
import { RANGES, read, startOf } from "../statistics/tally.ts";

const KEYS = ["user", "server", "tool"] as const;

const row = z.object({
  user: z.string().optional(),
  server: z.string().optional().describe("`spine` for its own tools"),
  tool: z.string().optional(),
  calls: z.int(),
  errors: z.int(),
});

type Usage = z.output<typeof row>;

type Place = Required<Pick<Usage, "server" | "tool">>;

/**
 * Gives the function that says whose tool a name is. A wrapper has no place, since the calls inside it are counted. The
 * name of a workflow, or of a tool that does not exist, is a user's own text, and is not shown.
 */
function placer({ host, toolRegistry }: AdminParts, caller: Caller): (tool: string) => Place | undefined {
  const known = new Map(toolRegistry.upstreams.tools(caller).map(({ name, upstream }) => [name, upstream?.server]));
  const servers = allEntries(host.config.current().config).map(({ name }) => name);
  return (tool) => {
    const builtIn = toolRegistry.builtIn(tool);
    if (builtIn) return builtIn.indirect ? undefined : { server: "spine", tool };
    if (tool.startsWith(WORKFLOW_PREFIX)) return { server: "spine", tool: "workflow_run" };
    const server = known.get(tool) ?? servers.find((name) => tool.startsWith(`${name}__`));
    return server === undefined ? { server: "(other)", tool: "(other)" } : { server, tool };
  };
}

export function usageReport(parts: AdminParts): Tool {
  const { host } = parts;
  const { db, clock } = host;
  return defineTool({
    name: "usage_report",
    description: "Count calls and failures by user, server and tool. The owner sees everyone's.",
    ...forPeople,
    forMembers: true,
    effect: "read",
    input: z.object({
      range: z.enum(["hour", "day", "week", "month"]).default("week"),
      by: z.array(z.enum(KEYS)).default([...KEYS]),
      user: z.string().min(1).optional().describe("Only this user's"),
    }),
    output: z.object({ since: z.string(), usage: z.array(row).describe("The most calls first") }),
    examples: [{}, { range: "month", by: ["user", "server"] }],
    async handler({ range, by, user: named }, { caller }) {
      const whose = named === undefined ? visibleUser(caller) : actingFor(caller, named);
      const countSlice = counter(host, whose);
      await commitInSlices(host, () => db.transaction(countSlice));
      const since = startOf(RANGES[range], clock.now());
      const sql = "SELECT user, tally FROM call_tallies WHERE user = coalesce(?, user) AND width = ? AND start >= ?";
      const placeOf = placer(parts, caller);
      const counts = db
        .all<{ user: string; tally: string }>(sql, whose, RANGES[range].width, since)
        .flatMap(({ user, tally }) =>
          [...read(tally).tools].flatMap(([tool, [calls, errors]]) => {
            const place = placeOf(tool);
            return place ? { user, ...place, calls, errors } : [];
          }),
        );
      const usage = [...groupBy(counts, (one) => by.map((key) => one[key]).join("\n")).values()].map((same) => ({
        ...Object.fromEntries(by.map((key) => [key, same[0]?.[key]])),
        calls: same.reduce((sum, { calls }) => sum + calls, 0),
        errors: same.reduce((sum, { errors }) => sum + errors, 0),
      }));
      return { since: isoTime(since), usage: usage.sort((a, b) => b.calls - a.calls) };
    },
  });
}
