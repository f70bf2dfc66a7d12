import { SpineError } from "../../core/errors.ts";
import { tooLarge } from "../../core/limits.ts";
import type { CallContext } from "../../core/tool/call.ts";
import { resultValue } from "../../core/tool/result.ts";
import type { Tool } from "../../core/tool/tool.ts";
import { tryParseExact } from "../../lib/json/exact-json.ts";
import { clip, isObject, tryParseJson } from "../../lib/json/json.ts";
import { WORKFLOW_PREFIX } from "../../pipeline/tool-registry.ts";
import type { StoredCall } from "../memory/index.ts";
import { parseInputs, type SavedWorkflow, type Workflow } from "./language/definition.ts";
import { checkWorkflow, inputsReadBy } from "./language/plan.ts";
import { withInputsRenamed } from "./language/rename.ts";
import { type ExampleCall, inferWorkflow } from "./learning/infer.ts";
import { MAX, workflowName } from "./limits.ts";
import { scrubbed } from "./runs/scrub.ts";
import type { WorkflowParts } from "./runs/workflow-runner.ts";
import type { SaveRequest } from "./schemas.ts";

const PAGE = 500;

/** These tools only find or start other steps, which the history records by themselves, so they are left out. */
const NO_STEP = /^(tool_search|result_read|context_get|workflow_\w+|(session|neural|coordination)_[a-z]\w+)$/;

function* callsOf({ sessions }: WorkflowParts, user: string, id: string): Generator<StoredCall> {
  const session = sessions.find(user, id);
  if (!session)
    throw new SpineError("not_found", `There is no session "${clip(id, 80)}".`, { hint: "See session_list." });
  for (let skip = 0; skip < session.calls; skip += PAGE) yield* sessions.calls(session, skip, PAGE);
}

function exampleOf({ args, result }: StoredCall, tool: Tool): ExampleCall {
  const [given, stored] = [tryParseExact(args ?? ""), tryParseExact(result ?? "")];
  if (!isObject(stored)) return {};
  if (isObject(given)) return { args: given, value: tool.upstream ? resultValue({ mcp: stored }) : stored };
  // Only the result's ids were stored. A single id is taken as the result's `id`, if the tool has that field.
  const lone = Array.isArray(stored.ids) && stored.ids.length === 1 && "id" in Object(tool.outputSchema?.properties);
  return lone ? { value: { id: (stored.ids as string[])[0] } } : {};
}

async function generalise(parts: WorkflowParts, examples: StoredCall[][], context: CallContext): Promise<Workflow> {
  const tools: Tool[] = [];
  for (const { tool } of examples[0] ?? []) tools.push(await parts.toolRegistry.find(tool, context));
  return inferWorkflow(
    tools,
    examples.map((calls) => calls.map((call, step) => exampleOf(call, tools[step] as Tool))),
  );
}

function fromSession(parts: WorkflowParts, given: string, context: CallContext): Promise<Workflow> {
  const id = given === "current" ? context.report.session : given;
  const usable = new Set(parts.toolRegistry.usable({ ...context.caller, person: false }).map(({ name }) => name));
  const calls: StoredCall[] = [];
  for (const call of callsOf(parts, context.caller.user, id)) {
    // A client's own tools reach the history through its hooks, without arguments, and Spine cannot call them.
    const callable = usable.has(call.tool) || (call.args !== null && !parts.toolRegistry.builtIn(call.tool));
    if (call.ok && callable && !NO_STEP.test(call.tool)) calls.push(call);
    if (calls.length > MAX.steps) throw tooLarge("The session", `${MAX.steps} steps`, "Save from a sequence instead.");
  }
  if (calls.length === 0) throw new SpineError("validation", "That session has no successful call to make a step of.");
  return generalise(parts, [calls], context);
}

async function fromSequence(parts: WorkflowParts, named: string | string[], context: CallContext): Promise<Workflow> {
  const wanted = String(typeof named === "string" ? (tryParseJson(named) ?? named.trim()) : named);
  const sequences = await parts.patterns.sequences(context);
  const sequence = sequences.find(({ id, tools }) => id === wanted || String(tools) === wanted);
  if (!sequence) {
    throw new SpineError("not_found", `Your history has no recurring sequence "${clip(wanted, 200)}".`, {
      hint: 'neural_patterns with the action "analyze" lists the sequences.',
    });
  }
  const examples = sequence.runs().map(({ session, calls }) => {
    const found: StoredCall[] = [];
    for (const call of callsOf(parts, context.caller.user, session)) if (calls.includes(call.id)) found.push(call);
    return found;
  });
  return generalise(parts, examples, context);
}

// With its prefix, such a name is a tool name that every client accepts.
const NAME = /^[a-z0-9][a-z0-9_]{0,47}$/;

async function draft(parts: WorkflowParts, request: SaveRequest, context: CallContext): Promise<Workflow> {
  const { steps, inputs, from_session, from_sequence } = request;
  if ([steps, from_session, from_sequence].filter((source) => source !== undefined).length !== 1)
    throw new SpineError(
      "validation",
      'workflow_save needs exactly one of "steps", "from_session" and "from_sequence".',
    );
  if (steps) return { steps, inputs: parseInputs(inputs) };
  if (inputs) throw new SpineError("validation", 'The inputs are worked out from the calls, so leave "inputs" out.');
  return from_sequence ? fromSequence(parts, from_sequence, context) : fromSession(parts, from_session ?? "", context);
}

export async function save(
  parts: WorkflowParts,
  request: SaveRequest,
  context: CallContext,
): Promise<Omit<SavedWorkflow, "timeout_ms"> & { tool: string; replaced: boolean }> {
  const name = workflowName(request.name ?? "");
  if (!NAME.test(name))
    throw new SpineError("validation", 'A workflow needs a "name" of 1 to 48 letters a-z, digits and _.', {
      details: { field: "name" },
    });
  const renamed = withInputsRenamed(await draft(parts, request, context), request.rename_inputs ?? {});
  const drafted = { ...renamed, name, timeout_ms: request.timeout_ms };
  if (JSON.stringify([drafted, request.description]).length > MAX.definitionChars)
    throw tooLarge("The definition", `${MAX.definitionChars} characters`, "Pass large values as inputs.");
  const { inputs: declared, plan } = await checkWorkflow(parts, drafted, context);
  const inputs = request.drop_unread_inputs ? inputsReadBy(plan.steps, declared) : declared;
  const description = request.description?.trim() || `Runs ${plan.steps.map(({ tool }) => tool).join(", then ")}.`;
  const workflow = { ...drafted, description, inputs };
  const defaults = Object.entries(inputs).map(([input, one]) => ({ [input]: one.default }));
  const stored = [workflow, defaults];
  if (scrubbed(stored, parts.redactor.of(context.caller.user), "definition") !== stored) {
    throw new SpineError("validation", "The definition holds a secret, and would be stored as plain text.", {
      hint: `Get a lease with a credential_retrieve step, or make the value an input. If it only stands in a field named like a secret, write it as {{'VALUE'}}.`,
    });
  }
  const replaced = parts.store.save(context.caller.user, workflow, request.replaces);
  if (parts.toolRegistry.listsUpstreams(context.caller)) context.peer?.notify("notifications/tools/list_changed");
  return { name, tool: WORKFLOW_PREFIX + name, replaced, description, inputs, steps: workflow.steps };
}
