import * as z from "zod";
import { jsonObject } from "../../lib/json/json-object.ts";
import { candidatesShape, planShape } from "./coordination/task.ts";
import { MAX } from "./limits.ts";

export const RUN_STATUSES = ["running", "completed", "failed", "waiting", "needs_attention", "cancelled"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

const stepStatus = z.enum([...RUN_STATUSES, "pending", "skipped"]);
export type StepStatus = z.output<typeof stepStatus>;

const failure = z.object({ type: z.string(), message: z.string(), hint: z.string().optional() });
export type Failure = z.output<typeof failure>;

export const plannedStep = z.object({
  tool: z.string(),
  status: stepStatus,
  effect: z.enum(["read", "idempotent", "write"]).optional().describe("In a dry run"),
  policy: z.enum(["allow", "ask", "deny"]).optional().describe("In a dry run"),
});

export const runShape = z.object({
  run: z.string(),
  name: z.string().optional(),
  status: z.enum(RUN_STATUSES),
  outputs: z.record(z.string(), z.unknown()),
  result: z.unknown().optional().describe("The last step's value, when it names no output"),
  steps: z.array(
    plannedStep.extend({
      output: z.string().optional(),
      after: z.array(z.int()).optional().describe("The steps that it waits for, from 0, unless just the one before"),
      progress: z.object({ done: z.number(), total: z.number().optional() }).optional(),
      error: failure.optional(),
      reason: z.string().optional().describe("Why it was skipped"),
      approval: z.string().optional(),
    }),
  ),
  error: failure.optional().describe("Why it stopped"),
  approval: z.string().optional().describe("The request that it waits for"),
  message: z.string().optional().describe("What to do next"),
});

export type RunView = z.output<typeof runShape>;

export const listedRunShape = runShape.pick({ run: true, name: true, status: true }).extend({
  started_at: z.string(),
  approvals: z.array(z.string()).optional().describe("The requests that it waits for"),
});

export type ListedRun = z.output<typeof listedRunShape>;

export const coordinationAnalyzeTaskOutput = z.object({
  status: z.enum(["planned", "needs_plan"]),
  plan: planShape.nullable(),
  risks: z.array(z.object({ step: z.int(), tool: z.string(), risk: z.string() })),
  expected_ms: z.number().nullable().describe("From past runs of these steps, else past calls. Null when unknown"),
  success_rate: z.number().nullable().describe("Of earlier tasks with the same words"),
  similar_runs: z.array(
    z.object({
      run: z.string(),
      task: z.string().optional(),
      status: z.enum(RUN_STATUSES),
      at: z.string(),
      ms: z.number().optional(),
    }),
  ),
  message: z.string().optional(),
  tools: candidatesShape.optional(),
});

export type Analysis = z.output<typeof coordinationAnalyzeTaskOutput>;

export const workflowSaveInput = z.object({
  name: z.string().optional().describe("Letters, digits and _"),
  description: z.string().optional().describe("What it does, for searches and for matching tasks"),
  inputs: jsonObject
    .optional()
    .describe("By name: {type?, description?, default?, required?}. Default: those it reads"),
  steps: z.array(jsonObject).max(MAX.steps).optional().describe("As for workflow_run"),
  timeout_ms: z.int().positive().optional(),
  replaces: z
    .string()
    .optional()
    .describe('Refuses to replace any `version` but this one. With "nothing", the name must be new'),
  rename_inputs: z
    .record(z.string(), z.string())
    .optional()
    .describe("New names by old, for the inputs and wherever steps read them"),
  drop_unread_inputs: z.boolean().optional().describe("Leaves out the declared inputs that no step reads"),
  definition: jsonObject.optional().describe("The fields above, as one object"),
  from_session: z.string().optional().describe('A session id, or "current": its successful calls become the steps'),
  from_sequence: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("The id or the tools of one of the sequences that neural_patterns finds"),
});

export type SaveRequest = z.output<typeof workflowSaveInput>;
