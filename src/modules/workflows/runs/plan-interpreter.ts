import { SpineError } from "../../../core/errors.ts";
import { tooLarge } from "../../../core/limits.ts";
import { chosenLimit, withTimeLimit } from "../../../core/network/time-limit.ts";
import { holdsPlaceholder, REDACTED } from "../../../core/redaction/redactor.ts";
import type { Clock } from "../../../lib/clock.ts";
import { jsonTypeOf } from "../../../lib/json/json-schema.ts";
import { isTruthy, property, type Reference } from "../language/expression.ts";
import type { Plan, PlannedStep } from "../language/plan.ts";
import { compileStep } from "../language/template.ts";
import { MAX } from "../limits.ts";
import { type Entry, PLAN } from "./entries.ts";
import { type RunJournal, WITHHELD } from "./run-journal.ts";
import { failureOf, type StepCaller } from "./step-caller.ts";

/** The variables that a step can read. A skipped step's output is absent. */
type Scope = Map<string, Pick<Entry, "value" | "partial">>;

export function hasPlaceholder(value: unknown): boolean {
  return holdsPlaceholder(JSON.stringify(value ?? null));
}

export function notKept(what: string): SpineError {
  return new SpineError("conflict", `${what} was kept off the disk or erased, and this process does not have it.`, {
    hint: "Start a new run for the steps that are left.",
  });
}

/**
 * Throws if a step reads a placeholder for a value that was kept off the disk. It must never reach a tool, or decide a
 * condition.
 */
function requireWhole(scope: Scope, references: Reference[]): void {
  for (const [name, ...keys] of references) {
    const variable = scope.get(name);
    if (!variable?.partial) continue;
    const value = keys.reduce((part, key) => (part === REDACTED ? part : property(part, key)), variable.value);
    if (hasPlaceholder(value)) throw notKept(`The value of ${[name, ...keys].join(".")}`);
  }
}

/** What ends a list of steps early, the most pressing first. */
const HALTS = ["needs_attention", "pending", "failed", "waiting"];

const isSettled = ({ status }: Entry): boolean => ["completed", "skipped", "failed"].includes(status);
const halts = (entry: Entry): boolean => HALTS.includes(entry.status) && !entry.tolerated;

function haltIn(part: string, { status, error, approval }: Entry): Entry {
  return { status, approval, derived: true, error: error && { ...error, message: `${part}: ${error.message}` } };
}

/**
 * Executes a plan from the top. Finished steps are read from the journal, so a new process resumes where the last one
 * stopped.
 */
export class PlanInterpreter {
  constructor(
    private readonly clock: Clock,
    private readonly journal: RunJournal,
    private readonly calls: StepCaller,
    /** Called for each step and item that ends. */
    private readonly ended: (path: string, step: PlannedStep, entry: Entry) => void,
  ) {}

  /** Executes a workflow. The value of the returned entry holds the outputs by name. */
  async workflow(plan: Plan, prefix: string, inputs: Entry, signal: AbortSignal): Promise<Entry> {
    const scope: Scope = new Map([["inputs", inputs]]);
    const halt = await withTimeLimit(this.clock, chosenLimit("The workflow", plan.timeout_ms), signal, (limited) =>
      this.#list(plan.steps, prefix, scope, limited),
    );
    if (halt) return halt;
    scope.delete("inputs");
    const value = Object.fromEntries([...scope].map(([name, output]) => [name, output.value]));
    return { status: "completed", value, partial: [...scope.values()].some(({ partial }) => partial) };
  }

  /** Executes a list of steps, and returns the entry that halted it, if any did. */
  async #list(steps: PlannedStep[], prefix: string, scope: Scope, signal: AbortSignal): Promise<Entry | undefined> {
    const halted: Entry[] = [];
    const passed: Promise<boolean>[] = [];
    let failed = false;
    const run = async (step: PlannedStep, index: number): Promise<boolean> => {
      if ((await Promise.all(step.after.map(pass))).includes(false)) return false;
      const path = `${prefix}${index + 1}`;
      // A step that had begun before the failure is still accounted for.
      if (failed && !this.journal.entries.has(path)) return false;
      const entry = await this.#once(step, path, signal, () => this.#step(step, steps, path, scope, signal));
      if (step.output && entry.value !== undefined && !halts(entry)) scope.set(step.output, entry);
      if (!halts(entry)) return true;
      failed ||= entry.status === "failed";
      halted.push(haltIn(`Step ${index + 1} (${step.tool})`, await this.#undo(step, path, entry, scope)));
      return false;
    };
    const pass = (index: number): Promise<boolean> => {
      passed[index] ??= run(steps[index] as PlannedStep, index);
      return passed[index];
    };
    await Promise.all([...steps.keys()].map(pass));
    return halted.sort((a, b) => HALTS.indexOf(a.status) - HALTS.indexOf(b.status))[0];
  }

  async #undo({ onError }: PlannedStep, path: string, entry: Entry, scope: Scope): Promise<Entry> {
    if (entry.status !== "failed" || !Array.isArray(onError)) return entry;
    const inner: Scope = new Map(scope).set("error", { value: entry.error });
    // These steps are not under the workflow's time limit, which may be what failed.
    const halt = await this.#list(onError, `${path}!`, inner, this.journal.signal);
    if (halt && halt.status !== "failed") return haltIn("Its onError", halt);
    const outcome = halt ? `Its onError failed too. ${halt.error?.message ?? ""}` : "Its onError steps have run.";
    return { ...entry, error: entry.error && { ...entry.error, message: `${entry.error.message} ${outcome}` } };
  }

  async #once(step: PlannedStep, path: string, signal: AbortSignal, work: () => Promise<Entry>): Promise<Entry> {
    const { journal, calls } = this;
    const earlier = journal.entries.get(path);
    if (earlier && isSettled(earlier)) return earlier;
    const entry = await work().catch((error: unknown): Entry => ({ status: "failed", error: failureOf(error) }));
    if (entry.status === "pending") return entry;
    if (entry.status === "failed" && step.onError === "continue" && !signal.aborted) entry.tolerated = true;
    await journal.setResult(path, entry, calls.offDisk && entry.status !== "waiting" ? WITHHELD : undefined);
    this.ended(path, step, entry);
    return entry;
  }

  async #step(
    step: PlannedStep,
    siblings: PlannedStep[],
    path: string,
    scope: Scope,
    signal: AbortSignal,
  ): Promise<Entry> {
    if (this.calls.inFlight) return this.calls.adopt(this.calls.inFlight, step, path, signal);
    const { condition, forEach, locals, reads } = compileStep(step);
    const lacking = [...reads.map(([name]) => name), ...(step.needs ?? [])].find((name) => !scope.has(name));
    if (lacking !== undefined)
      return { status: "skipped", skipped: siblings.findIndex(({ output }) => output === lacking) };
    requireWhole(scope, reads);
    if (this.journal.entries.get(PLAN)?.partial && hasPlaceholder([step.args, step.condition, step.forEach]))
      throw notKept("One of its arguments");
    const lookup = (name: string): unknown => scope.get(name)?.value;
    const byItem = condition?.references.some(([name]) => locals.includes(name));
    if (condition && !byItem && !isTruthy(condition.evaluate(lookup)))
      return { status: "skipped", skipped: "condition" };
    if (!forEach) return this.#call(step, path, lookup, signal);

    const items = forEach.evaluate(lookup);
    if (!Array.isArray(items)) throw new SpineError("validation", `forEach needs a list, not ${jsonTypeOf(items)}.`);
    if (items.length > MAX.items) throw tooLarge(`A forEach over ${items.length}`, `${MAX.items} items`);
    this.journal.set(path, { status: "running", safe: true, derived: true });
    const ended: Entry[] = [];
    for (const [index, item] of items.entries()) {
      const forItem = (name: string): unknown =>
        locals.includes(name) ? [item, index][locals.indexOf(name)] : lookup(name);
      const itemPath = `${path}.${index + 1}`;
      const entry = await this.#once(step, itemPath, signal, async () =>
        byItem && !isTruthy(condition?.evaluate(forItem))
          ? { status: "skipped" }
          : this.#call(step, itemPath, forItem, signal),
      );
      if (halts(entry)) return haltIn(`Item ${index + 1}`, entry);
      if (entry.status !== "skipped") ended.push(entry);
    }
    const failures = ended.filter(({ status }) => status === "failed");
    const outcome = failures[0] && haltIn(`${failures.length} of ${items.length} items failed. The first`, failures[0]);
    const value = ended.map((entry) => (entry.status === "failed" ? null : (entry.value ?? null)));
    return { status: "completed", ...outcome, value, partial: ended.some(({ partial }) => partial) };
  }

  async #call(step: PlannedStep, path: string, lookup: (name: string) => unknown, outer: AbortSignal): Promise<Entry> {
    const { args, pick } = compileStep(step);
    const entry = await withTimeLimit(this.clock, chosenLimit(step.tool, step.timeout_ms), outer, async (signal) => {
      const send = (at: string): Promise<Entry> => this.calls.call(step, at, args.evaluate(lookup), signal);
      if (!step.nested) return send(path);
      this.journal.set(path, { status: "running", safe: true, derived: true });
      const entered = await this.#once({ ...step, onError: undefined }, `${path}.0`, signal, () => send(`${path}.0`));
      if (entered.status !== "completed") return { ...entered, derived: true };
      const inputs = { ...entered, value: property(entered.value, "inputs") ?? entered.value };
      return this.workflow(step.nested, `${path}.`, inputs, signal);
    });
    if (entry.value === undefined) return entry;
    try {
      const value = pick ? pick(entry.value) : entry.value;
      return { ...entry, value: step.kept ? value : undefined };
    } catch (error) {
      return { status: "failed", error: failureOf(error), tookEffect: entry.tookEffect };
    }
  }
}
