import * as z from "zod";
import { OWNER } from "../../../core/caller.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { WORKFLOW_PREFIX } from "../../../pipeline/tool-registry.ts";
import { latestRuns, listedRun } from "../runs/run-table.ts";
import type { WorkflowParts } from "../runs/workflow-runner.ts";
import { listedRunShape, runShape } from "../schemas.ts";
import { triggerProblems } from "../triggers/problems.ts";

const RUNS_SHOWN = 20;

const overview = z.object({
  workflows: z.array(
    z.object({ name: z.string(), description: z.string(), tool: z.string(), inputs: z.array(z.string()) }),
  ),
  runs: z.array(listedRunShape),
  trigger_problems: z
    .array(z.object({ workflow: z.string(), problem: z.string() }))
    .describe("As this process met them"),
});

export function workflowStatus(parts: WorkflowParts): Tool {
  return defineTool({
    name: "workflow_status",
    description: "Show a run's status, steps and outputs. With no run, list the saved workflows and recent runs.",
    group: "workflows",
    effect: "read",
    listed: true,
    history: "names",
    input: z.object({ run: z.string().optional() }),
    output: runShape.extend(overview.shape).partial(),
    examples: [{}],
    async handler({ run }, context) {
      if (run) return (await import("../runs/follow.ts")).showRun(parts, run, context);
      const { caller } = context;
      const problems = caller.user === OWNER ? triggerProblems(parts.host.config) : [];
      return {
        workflows: parts.store.all(caller.user).map(({ name, description, inputs }) => ({
          name,
          description,
          tool: WORKFLOW_PREFIX + name,
          inputs: Object.keys(inputs),
        })),
        runs: latestRuns(parts.host.db, caller, RUNS_SHOWN).map(listedRun),
        trigger_problems: problems.length > 0 ? problems : undefined,
      };
    },
  });
}
