import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { isObject } from "../../../lib/json/json.ts";
import { jsonObject } from "../../../lib/json/json-object.ts";
import { WORKFLOW_PREFIX } from "../../../pipeline/tool-registry.ts";
import { workflowName } from "../limits.ts";
import { INPUTS, PLAN, readEntries } from "../runs/entries.ts";
import { type Run, requireRun } from "../runs/run-table.ts";
import type { WorkflowParts } from "../runs/workflow-runner.ts";

const output = z
  .object({
    name: z.string(),
    description: z.string(),
    tool: z.string(),
    version: z.string().describe("For `replaces` in workflow_save. A built-in workflow has none"),
    inputs: jsonObject.describe("As the workflow declares them"),
    steps: z.array(z.unknown()),
    timeout_ms: z.int(),
    given: jsonObject.describe("A run's inputs, unless they were kept off the disk or have been erased"),
    started_at: z.string(),
    saved: z.boolean().describe("A workflow of the run's name exists"),
  })
  .partial();

function startOf({ host, store }: WorkflowParts, { id, user, name, created_at }: Run): z.input<typeof output> {
  const entries = readEntries(host.db, id);
  const [plan, given] = [PLAN, INPUTS].map((path) => entries.get(path)?.value);
  return {
    name: name ?? undefined,
    saved: store.all(user).some((workflow) => workflow.name === name),
    steps: isObject(plan) ? (plan.steps as unknown[]) : undefined,
    given: isObject(given) ? given : undefined,
    started_at: isoTime(created_at),
  };
}

export function workflowGet(parts: WorkflowParts): Tool {
  return defineTool({
    name: "workflow_get",
    description: "Read a saved workflow's definition (`name`), or the steps and inputs that a `run` began with.",
    group: "workflows",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({ name: z.string().optional(), run: z.string().optional() }),
    output,
    examples: [{ name: "service_health_recovery" }],
    handler({ name, run }, { caller }) {
      if (run) return startOf(parts, requireRun(parts.host.db, caller, run));
      if (!name) throw new SpineError("validation", 'workflow_get needs "name" or "run".');
      // The version is read first, so that a save in between makes an edit conflict and never lets it overwrite.
      const version = parts.store.versionOf(caller.user, workflowName(name));
      const { recorded: _recorded, ...workflow } = parts.store.require(caller.user, name);
      return { ...workflow, tool: WORKFLOW_PREFIX + workflow.name, version };
    },
  });
}
