import type * as z from "zod";
import type { CallContext } from "../../../core/call.ts";
import { SECOND } from "../../../core/clock.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import { clip } from "../../../core/json.ts";
import { resultObject } from "../../../core/result.ts";
import { type TimeLimit, withTimeLimit } from "../../../core/time-limit.ts";
import { WORKFLOW_PREFIX } from "../../../pipeline/catalogue.ts";
import type { Workflow } from "../language/definition.ts";
import { type Checked, checkWorkflow } from "../language/plan.ts";
import type { WorkflowParts } from "../parts.ts";
import { prepare } from "../runs/start.ts";
import { planWithLlm } from "./llm-plan.ts";
import { matchWorkflow } from "./match.ts";
import { type planShape, type Task, wordsOf } from "./task.ts";

const QUERY_CHARS = 500;
const CANDIDATES = 10;
const PLANNING: TimeLimit = {
  ms: 35 * SECOND,
  expired: () => new SpineError("timeout", "Planning was stopped after 35 s."),
};

export interface Proposal {
  plan: z.output<typeof planShape>;
  workflow: Workflow;
  checked: Checked;
  /** The caller has asked for these very steps, so they need no second look. */
  certain: boolean;
}

export type NoPlan = { status: "needs_plan"; message: string; tools: unknown[] };

async function candidates(words: string, context: CallContext): Promise<unknown[]> {
  const search = await context.call("tool_search", { query: clip(words, QUERY_CHARS), limit: CANDIDATES });
  if (search.error) throw search.error;
  const tools = resultObject(search.result).tools as { name: string }[];
  return tools.filter(({ name }) => !/^(coordination|workflow)_(?!_)/.test(name));
}

async function plan(parts: WorkflowParts, task: Task, context: CallContext): Promise<Proposal | NoPlan> {
  let tools: unknown[] = [];
  let why = "No saved workflow fits, and no LLM is configured.";
  try {
    tools = await candidates(wordsOf(task), context);
    if (parts.llm.models().chat) {
      const { steps, checked } = await withTimeLimit(parts.host.clock, PLANNING, context.signal, (signal) =>
        planWithLlm(parts, task, tools, { ...context, signal }),
      );
      return { plan: { source: "llm", steps }, workflow: { steps, inputs: {} }, checked, certain: false };
    }
  } catch (error) {
    context.signal.throwIfAborted();
    why = `No plan could be made. ${messageOf(error)}`;
  }
  const message = `Nothing was run. ${why} Plan steps with these tools, and pass them as task.steps.`;
  return { status: "needs_plan", message, tools };
}

/** The task's own steps, else a saved workflow that fits, else the LLM's plan. It runs nothing. */
export async function propose(parts: WorkflowParts, task: Task, context: CallContext): Promise<Proposal | NoPlan> {
  const { library, catalogue } = parts;
  const { caller } = context;
  const { steps, inputs } = task;
  const words = wordsOf(task);
  if (steps?.length) {
    const workflow = { steps, inputs: {} };
    const checked = await prepare(parts, { workflow, inputs }, context);
    return { plan: { source: "steps", steps }, workflow, checked, certain: true };
  }
  const offered = new Set(catalogue.usable(caller).map(({ name }) => name));
  const usable = library.all(caller.user).filter(({ name }) => offered.has(WORKFLOW_PREFIX + name));
  const match = matchWorkflow(usable, words, task.type);
  if (!match) return plan(parts, task, context);
  const { workflow } = match;
  const checked = await checkWorkflow(parts, workflow, context);
  return { ...match, plan: { source: "workflow", workflow: workflow.name, steps: workflow.steps }, checked };
}
