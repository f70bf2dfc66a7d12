import { type Caller, lastingToken } from "../../../core/caller.ts";
import { errorBody, SpineError, toSpineError } from "../../../core/errors.ts";
import { tooLarge } from "../../../core/limits.ts";
import type { CallOutcome, RequestOptions } from "../../../core/tool/call.ts";
import { isFailure, resultObject, resultValue, type ToolResult, textOf } from "../../../core/tool/result.ts";
import { isReadOnly, isSafe } from "../../../core/tool/tool.ts";
import { SECOND } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import { canonicalJson, clip, type JsonObject } from "../../../lib/json/json.ts";
import type { Stage } from "../../../pipeline/stage.ts";
import type { PlannedStep } from "../language/plan.ts";
import { MAX } from "../limits.ts";
import type { RunParts } from "../parts.ts";
import type { Failure, RunView } from "../schemas.ts";
import { withEventTracking } from "../triggers/event-origin.ts";
import { type Entry, PLAN } from "./entries.ts";
import { asStep } from "./guard.ts";
import type { RunJournal } from "./run-journal.ts";

const MESSAGE_CHARS = 2000;
const MEMORY_ID = /\bmem_[0-9a-z]{21}\b/g;
const STARTS_A_RUN = /^(workflow_run|workflow__\w+|coordination_execute_task)$/;

export function failureOf(thrown: unknown): Failure {
  const { type, message, hint } = errorBody(toSpineError(thrown));
  return { type, message: clip(message, MESSAGE_CHARS), hint };
}

function inDoubt(tool: string, cause: string): Entry {
  const message = `${tool} may or may not have run, and is not safe to repeat. ${cause}`;
  return { status: "needs_attention", error: failureOf(new SpineError("outcome_unknown", message)) };
}

/** A step that hands its work to a run of its own is done only when that run is. Self-healing has no run. */
function haltOfNestedRun({ run, status, error, message, actions, steps }: JsonObject): Entry | undefined {
  if (actions || status === "completed" || status === "dry_run") return undefined;
  const why = (error as Failure | undefined)?.message ?? message ?? "";
  const going = status === "running" || status === "waiting" || status === "needs_attention";
  return {
    status: going ? "needs_attention" : "failed",
    error: failureOf(new SpineError("conflict", `The status of ${run ?? "its task"} is ${status}. ${why}`)),
    tookEffect: going || (steps as RunView["steps"] | undefined)?.some((step) => step.status === "completed"),
  };
}

/** A batch is done only when each of its calls is. */
function haltOfBatch({ results }: JsonObject): Entry | undefined {
  const calls = results as { tool: string; error?: Failure }[];
  const unknown = calls.find(({ error }) => error?.type === "outcome_unknown");
  const { tool, error } = unknown ?? calls.find((call) => call.error) ?? {};
  if (!error) return undefined;
  return {
    status: unknown ? "needs_attention" : "failed",
    error: { type: error.type, message: clip(`${tool}: ${error.message}`, MESSAGE_CHARS), hint: error.hint },
    value: { results },
    tookEffect: calls.some((call) => !call.error),
  };
}

/**
 * Turns a tool's result into its step's journal entry. `builtIn` says that one of Spine's own tools had a part in it.
 */
function entryForResult(tool: string, result: ToolResult, builtIn: boolean): Entry {
  if (isFailure(result)) {
    const message = clip(textOf(resultObject(result)), MESSAGE_CHARS) || "The tool reported an error.";
    return { status: "failed", error: { type: "unknown", message, hint: "This is the tool's own error." } };
  }
  const judge = STARTS_A_RUN.test(tool) ? haltOfNestedRun : tool === "tool_batch" ? haltOfBatch : undefined;
  const halted = "data" in result ? judge?.(result.data) : undefined;
  const value = resultValue(result);
  const memories = builtIn ? (JSON.stringify(value).match(MEMORY_ID) ?? undefined) : undefined;
  return { ...(halted ?? { status: "completed", value, tookEffect: true }), memories };
}

/** The caller that started a run, with what else bounds its steps. */
export interface RunStarter extends Caller {
  depth: number;
  readOnly: boolean;
  /** It may reach a server whose calls stay off the disk, so its inputs and outputs do too. */
  offDisk: boolean;
  /** True when the run is one call of a long tool. The name is stored with each run. */
  outlasted: boolean;
  /** Names the variables of the process that started it. */
  settings?: string;
}

/** Throws if the token that a run depends on has ended. */
export function requireToken({ tokens }: RunParts, starter: RunStarter): void {
  const token = lastingToken(starter);
  if (token) tokens.require(token);
}

/** A call that was still running when its client had to be answered. */
export interface InFlightCall {
  /** Hands its further progress to the run. It never rejects. */
  follow(progress: RequestOptions["progress"]): Promise<CallOutcome>;
  stop(reason: unknown): void;
}

/** The client that waits for the run at this moment. */
type WaitingClient = Pick<RequestOptions, "peer" | "progress" | "meta" | "fresh">;

type Sent = Record<"unsafeSent" | "builtIn", boolean>;

/** Sends a run's steps through the pipeline, each at most once unless it is safe to repeat. */
export class StepCaller {
  waitingClient: WaitingClient = {};
  /** No further step starts, though those on their way may finish. */
  pausing = false;
  offDisk: boolean;
  /** Why the whole run must fail. */
  fatal: Failure | undefined;
  readonly #started = new Set<string>();
  #calls = 0;

  constructor(
    private readonly parts: RunParts,
    private readonly journal: RunJournal,
    private readonly starter: RunStarter,
    readonly inFlight?: InFlightCall,
  ) {
    this.offDisk = starter.offDisk;
  }

  /**
   * Calls a step's tool. For a nested workflow the call only passes policy and validation, and returns the checked
   * inputs.
   */
  async call(step: PlannedStep, path: string, args: unknown, signal: AbortSignal): Promise<Entry> {
    const { parts, journal, starter } = this;
    const earlier = journal.entries.get(path);
    if (earlier?.status === "needs_attention") return earlier;
    if (earlier?.status === "running" && !earlier.safe)
      return inDoubt(step.tool, "Spine stopped while it was running.");
    if (!this.#mayGoOn()) return { status: "pending" };

    const triggered = journal.run.triggered === 1;
    let unsafeSent = false;
    let builtIn = false;
    const beforeAttempt: Stage = async (call, next) => {
      const { tool } = call;
      if (step.nested) return { data: { run: journal.run.id, inputs: call.args } };
      // The server is started first, so that a crash during its start leaves no doubt about whether the step ran.
      if (tool.upstream && !this.#started.has(tool.upstream.key)) {
        await tool.upstream.liveDefinition(call);
        this.#started.add(tool.upstream.key);
      }
      call.signal.throwIfAborted();
      builtIn ||= !tool.upstream;
      // A wrapper is as safe as the calls that it makes, which come here too.
      const unsafe = unsafeSent || !(isSafe(tool) || tool.indirect || tool.long);
      journal.set(path, { status: "running", safe: !unsafe });
      journal.commit();
      journal.signal.throwIfAborted();
      unsafeSent = unsafe;
      const causesEvents = triggered && !tool.upstream && !tool.indirect && !isReadOnly(tool);
      return causesEvents ? withEventTracking(parts.host, call, next) : next(call);
    };
    const { depth, readOnly } = starter;
    const marked = asStep({ ...starter, workflow: this.#workflow() }, { depth, triggered, beforeAttempt });
    const { peer, meta, fresh } = this.waitingClient;
    const progress = parts.toolRegistry.builtIn(step.tool)?.long ? this.#noteProgress(path) : undefined;
    const outcome = await parts.call(step.tool, args, marked, { peer, meta, fresh, signal, readOnly, progress });
    return this.#judge(step, outcome, signal, { unsafeSent, builtIn });
  }

  /** The outcome of a step that was sent before the run began. */
  async adopt(inFlight: InFlightCall, step: PlannedStep, path: string, signal: AbortSignal): Promise<Entry> {
    if (signal.aborted) inFlight.stop(signal.reason);
    signal.addEventListener("abort", () => inFlight.stop(signal.reason), { once: true });
    const outcome = await inFlight.follow(this.#noteProgress(path));
    return this.#judge(step, outcome, signal, { unsafeSent: false, builtIn: true });
  }

  #workflow(): Caller["workflow"] {
    const { run, entries } = this.journal;
    return { name: run.name, digest: () => sha256(canonicalJson(entries.get(PLAN)?.value ?? run.id)).slice(0, 32) };
  }

  /** Keeps the counts alone, since a message may name a file. */
  #noteProgress(path: string): RequestOptions["progress"] {
    const { journal } = this;
    let noted = 0;
    return ({ progress: done, total }) => {
      const [entry, now] = [journal.entries.get(path), this.parts.host.clock.now()];
      if (entry?.status !== "running" || now - noted < SECOND) return;
      noted = now;
      journal.set(path, { ...entry, progress: { done, total } });
    };
  }

  #judge(step: PlannedStep, outcome: CallOutcome, signal: AbortSignal, { unsafeSent, builtIn }: Sent): Entry {
    const { journal } = this;
    this.offDisk ||= !outcome.report.storable;

    const { error } = outcome;
    if (!error) {
      if (step.nested) return { status: "completed", value: resultValue(outcome.result) };
      const entry = entryForResult(outcome.report.tool, outcome.result, builtIn);
      if (entry.status === "completed" || !signal.aborted)
        return { ...entry, tookEffect: (unsafeSent && entry.tookEffect) || undefined };
    }
    if (error?.type === "approval_required") return { status: "waiting", approval: String(error.details?.approval) };
    if (error?.type === "outcome_unknown") return { status: "needs_attention", error: failureOf(error) };
    if (unsafeSent && signal.aborted) return inDoubt(step.tool, failureOf(signal.reason).message);
    if (journal.signal.aborted) return { status: "pending" };
    return { status: "failed", error: failureOf(signal.aborted ? signal.reason : error) };
  }

  /** Ends the run, whatever its `onError`, when the starter's token has ended or a limit is passed. */
  #mayGoOn(): boolean {
    const { journal, starter, parts } = this;
    try {
      requireToken(parts, starter);
      if (++this.#calls > MAX.callsInRun) throw tooLarge("The run", `${MAX.callsInRun} calls`);
      if (journal.chars > MAX.charsInRun)
        throw tooLarge("What the run keeps", `${MAX.charsInRun / 1e6} million characters`, "Keep less, with pick.");
    } catch (error) {
      this.fatal = failureOf(error);
    }
    return !this.fatal && !this.pausing && !journal.signal.aborted;
  }
}
