import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import type { WorkflowParts } from "../runs/workflow-runner.ts";
import { runShape } from "../schemas.ts";

export function workflowControl(parts: WorkflowParts): Tool {
  return defineTool({
    name: "workflow_control",
    description:
      "Steer a workflow run: resume it, retry or skip the step that stopped it, or cancel it. Before retrying a step that needs attention, check that it did not take effect.",
    group: "workflows",
    effect: "destructive",
    history: "names",
    input: z.object({
      run: z.string().min(1),
      action: z.enum(["resume", "retry", "skip", "cancel"]),
      step: z.int().positive().optional().describe("The one to skip, from 1. Default: all that stopped the run"),
    }),
    output: runShape,
    examples: [{ run: "run_0mk3x9a1c4f0e9b27d51a", action: "cancel" }],
    handler: async (request, context) => (await import("../runs/control.ts")).control(parts, request, context),
  });
}
