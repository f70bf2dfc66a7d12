import * as z from "zod";
import type { Database } from "../../../core/host/database.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { latestRuns, listedRun } from "../runs/run-table.ts";
import { listedRunShape } from "../schemas.ts";

export function workflowRuns(db: Database): Tool {
  return defineTool({
    name: "workflow_runs",
    description: "Page through your runs, or those of one workflow, latest first.",
    group: "workflows",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({
      name: z.string().optional(),
      before: z.string().optional().describe("An earlier page's `next_before`"),
      limit: z.int().min(1).max(500).default(20),
    }),
    output: z.object({ runs: z.array(listedRunShape), next_before: z.string().nullable() }),
    examples: [{}],
    handler({ limit, ...filter }, { caller }) {
      const found = latestRuns(db, caller, limit + 1, filter);
      const runs = found.slice(0, limit).map(listedRun);
      return { runs, next_before: found.length > limit ? (runs.at(-1)?.run ?? null) : null };
    },
  });
}
