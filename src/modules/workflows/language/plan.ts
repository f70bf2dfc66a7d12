import { requireAccess } from "../../../core/access.ts";
import { SpineError, toSpineError } from "../../../core/errors.ts";
import { tooLarge } from "../../../core/limits.ts";
import { unknownArgument } from "../../../core/tool/arguments.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { clip, isObject } from "../../../lib/json/json.ts";
import { requiredOf } from "../../../lib/json/json-schema.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { WORKFLOW_PREFIX } from "../../../pipeline/tool-registry.ts";
import { MAX } from "../limits.ts";
import type { RunParts } from "../parts.ts";
import { parseStep, type Step, type Workflow } from "./definition.ts";
import { refusePrototype } from "./expression.ts";
import { compileStep } from "./template.ts";

/** Returns the steps of a cycle, if there is one. `after[i]` lists the steps that step `i` waits for. */
function findCycle(after: number[][]): number[] | undefined {
  const clear = new Set<number>();
  const visit = (step: number, trail: number[]): number[] | undefined => {
    if (trail.includes(step)) return [...trail.slice(trail.indexOf(step)), step];
    if (clear.has(step)) return undefined;
    for (const earlier of after[step] ?? []) {
      const cycle = visit(earlier, [...trail, step]);
      if (cycle) return cycle;
    }
    clear.add(step);
    return undefined;
  };
  for (const step of after.keys()) {
    const cycle = visit(step, []);
    if (cycle) return cycle;
  }
  return undefined;
}

function waitingFor(after: number[][], step: number): Set<number> {
  const found = new Set([step]);
  for (const one of found) for (const [other, list] of after.entries()) if (list.includes(one)) found.add(other);
  return found;
}

/** Makes each step that sets no `needs` wait for all those above it, except any that wait for it. */
function addListedOrder(after: number[][], inOrder: boolean[]): void {
  const looksAhead = after.some((list, step) => list.some((other) => other > step));
  let first = 0;
  for (const step of after.keys()) {
    if (!inOrder[step]) continue;
    const exempt = looksAhead ? waitingFor(after, step) : undefined;
    for (let earlier = first; earlier < step; earlier++) if (!exempt?.has(earlier)) after[step]?.push(earlier);
    // It has waited for everything above, so later steps need only wait from here.
    if (!looksAhead) first = step;
  }
}

export interface PlannedStep extends Omit<Step, "onError"> {
  /** The steps of the same list that must end first. */
  after: number[];
  /** True when its value is stored, because it has an output name or is the last step. */
  kept: boolean;
  onError?: "continue" | PlannedStep[];
  nested?: Plan;
}

/** A checked workflow with its nested workflows copied in, so that a later edit cannot change a run. */
export interface Plan {
  steps: PlannedStep[];
  timeout_ms?: number;
}

export interface Checked {
  plan: Plan;
  /** As declared or, where none are, as the steps read them. */
  inputs: Workflow["inputs"];
  /** Every tool that it may call, by name. Nested workflows count by their steps. */
  tools: Map<string, Tool>;
}

/** What the steps of one list can read. */
interface StepScope {
  declared: Workflow["inputs"];
  inputsRead: Set<string>;
  variables: string[];
  /** The workflows that lead here. */
  trail: string[];
}

const invalid = (message: string, hint?: string): SpineError => new SpineError("validation", message, { hint });

async function withStepInError<T>(index: number, given: unknown, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    const { type, message, hint } = toSpineError(thrown);
    const tool = isObject(given) && typeof given.tool === "string" ? ` (${clip(given.tool, 100)})` : "";
    throw new SpineError(type === "not_found" ? "validation" : type, `Step ${index + 1}${tool}: ${message}`, { hint });
  }
}

function checkArgumentNames({ args = {} }: Step, tool: Tool): void {
  // An upstream's stored schema may be out of date, so its server gets the last word, when the step runs.
  if (typeof args === "string" || tool.upstream) return;
  const known = Object.keys(tool.inputSchema.properties ?? {});
  const unknown = Object.keys(args).find((name) => !known.includes(name) && name !== "in_session");
  if (unknown !== undefined && known.length > 0) throw invalid(unknownArgument(unknown, known));
  const absent = requiredOf(tool.inputSchema).find((name) => !Object.hasOwn(args, name));
  if (absent) throw invalid(`The argument "${absent}" is required.`);
}

/** The steps whose outputs this one waits for. */
function dependencies(step: Step, index: number, siblings: Step[], scope: StepScope): number[] {
  const outputs = siblings.map(({ output }) => output);
  const { reads, locals } = compileStep(step);
  for (const name of [...locals, step.output ?? ""]) refusePrototype(name);
  if (step.as === "inputs" || step.output === "inputs") throw invalid('The name "inputs" is taken.');
  if (step.output && (outputs.indexOf(step.output) < index || scope.variables.includes(step.output)))
    throw invalid(`The output "${step.output}" is already in use.`);

  return [...reads, ...(step.needs ?? []).map((name) => [name] as const)].flatMap(([name, input]) => {
    const source = outputs.indexOf(name);
    if (source >= index && !step.needs) throw invalid(`It reads "${name}", which no earlier step gives.`);
    if (source >= 0) return [source];
    const known = ["inputs", ...scope.variables, ...outputs.filter((output) => output !== undefined)];
    if (!known.includes(name))
      throw invalid(`Unknown variable "${clip(name, 80)}".${didYouMean(name, known)}`, `Known: ${known.join(", ")}.`);
    if (name !== "inputs" || input === undefined) return [];
    const declared = Object.keys(scope.declared);
    // Only a workflow with a name can be given its inputs later.
    if ((declared.length > 0 || !scope.trail.at(-1)) && !declared.includes(input))
      throw invalid(`Unknown input "${clip(input, 80)}".${didYouMean(input, declared)}`);
    scope.inputsRead.add(input);
    return [];
  });
}

/** Checks a workflow for this caller without running anything. An error names the step at fault. */
export async function checkWorkflow(parts: RunParts, top: Workflow, context: RequestContext): Promise<Checked> {
  const tools = new Map<string, Tool>();
  let counted = 0;

  async function resolve(step: Step, { trail }: StepScope): Promise<Plan | undefined> {
    if (step.tool === "workflow_run") throw invalid("Call a saved workflow by its own tool, workflow__NAME.");
    const name = step.tool.startsWith(WORKFLOW_PREFIX) ? step.tool.slice(WORKFLOW_PREFIX.length) : undefined;
    if (name && trail.includes(name)) throw invalid(`There is a cycle: ${[...trail, name].join(" > ")}.`);
    const tool = tools.get(step.tool) ?? (await parts.toolRegistry.find(step.tool, context));
    requireAccess({ ...context.caller, person: false }, tool);
    checkArgumentNames(step, tool);
    if (name && !tool.upstream) return (await planOf(parts.store.require(context.caller.user, name), trail)).plan;
    tools.set(step.tool, tool);
    return undefined;
  }

  async function planSteps(given: unknown[], scope: StepScope): Promise<PlannedStep[]> {
    counted += given.length;
    if (counted > MAX.steps) throw tooLarge("The workflow", `${MAX.steps} steps`, "Split it, or use forEach.");
    if (scope.trail.length > MAX.levels) throw tooLarge("The nesting of workflows", `${MAX.levels} levels`);
    const steps: Step[] = [];
    for (const [index, one] of given.entries()) steps.push(await withStepInError(index, one, () => parseStep(one)));
    const planned: PlannedStep[] = [];
    for (const [index, step] of steps.entries()) {
      await withStepInError(index, step, async () => {
        const after = dependencies(step, index, steps, scope);
        const nested = await resolve(step, scope);
        // An undo that read the failed step's own output, or a later one, would only ever be skipped.
        const outputs = steps.flatMap(({ output }, other) =>
          output && (other < index || after.includes(other)) ? output : [],
        );
        const inner = { ...scope, variables: [...scope.variables, ...outputs, "error"] };
        const undo = Array.isArray(step.onError) ? await planSteps(step.onError, inner) : undefined;
        const kept = step.output !== undefined || index === steps.length - 1;
        planned.push({ ...step, after, kept, nested, onError: step.onError === "continue" ? "continue" : undo });
      });
    }
    const after = planned.map((step) => step.after);
    const cycle = findCycle(after)?.map((index) => `step ${index + 1} (${steps[index]?.output})`);
    if (cycle) throw invalid(`There is a cycle: ${cycle.join(" needs ")}.`);
    addListedOrder(
      after,
      steps.map(({ needs }) => !needs),
    );
    return planned.map((step) => ({ ...step, after: [...new Set(step.after)] }));
  }

  async function planOf(workflow: Workflow, trail: string[]): Promise<Omit<Checked, "tools">> {
    const { name = "", inputs: declared, timeout_ms } = workflow;
    if (workflow.steps.length === 0) throw invalid("A workflow needs at least one step.");
    const inputsRead = new Set<string>();
    const steps = await planSteps(workflow.steps, { declared, inputsRead, variables: [], trail: [...trail, name] });
    const implied = Object.fromEntries([...inputsRead].map((input) => [input, {}]));
    return { plan: { steps, timeout_ms }, inputs: { ...implied, ...declared } };
  }

  return { ...(await planOf(top, [])), tools };
}

function inputReads(steps: PlannedStep[]): (string | undefined)[] {
  return steps.flatMap((step) => [
    ...compileStep(step).reads.flatMap(([name, input]) => (name === "inputs" ? [input] : [])),
    ...(Array.isArray(step.onError) ? inputReads(step.onError) : []),
  ]);
}

/** The declared inputs that some step reads. A step that reads `inputs` as a whole reads them all. */
export function inputsReadBy(steps: PlannedStep[], declared: Workflow["inputs"]): Workflow["inputs"] {
  const reads = inputReads(steps);
  return Object.fromEntries(
    Object.entries(declared).filter(([name]) => reads.includes(name) || reads.includes(undefined)),
  );
}
