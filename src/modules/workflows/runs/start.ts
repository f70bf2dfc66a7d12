import { settingsId } from "../../../core/config/client-settings.ts";
import { SpineError } from "../../../core/errors.ts";
import { keepsHistory } from "../../../core/host/host.ts";
import { tooLarge } from "../../../core/limits.ts";
import { REDACTED } from "../../../core/redaction/redactor.ts";
import type { CallContext, RequestContext } from "../../../core/tool/call.ts";
import { acquireLock, type HeldLock } from "../../../db/locks.ts";
import { SECOND } from "../../../lib/clock.ts";
import { newId, sha256 } from "../../../lib/ids.ts";
import { canonicalJson, clip, type JsonObject } from "../../../lib/json/json.ts";
import type { Workflow } from "../language/definition.ts";
import { checkInputs } from "../language/inputs.ts";
import { type Checked, checkWorkflow } from "../language/plan.ts";
import { MAX } from "../limits.ts";
import { INPUTS, PLAN, readEntries } from "./entries.ts";
import { markOf } from "./guard.ts";
import { hasPlaceholder } from "./plan-interpreter.ts";
import { RunExecution } from "./run-execution.ts";
import { RunJournal, WITHHELD } from "./run-journal.ts";
import {
  countRunning,
  findRun,
  insertRun,
  isVisible,
  lockName,
  type NewRun,
  type Outline,
  placeOf,
  type Run,
  runWithKey,
  setStatus,
} from "./run-table.ts";
import { isOffDisk, planForDisk } from "./scrub.ts";
import type { InFlightCall, RunStarter } from "./step-caller.ts";
import type { WorkflowParts } from "./workflow-runner.ts";

// Processes poll every second, so a frozen owner's run moves on within 11 s. A dead owner's lock is free at once.
const LOCK_TTL = 10 * SECOND;

interface ClaimedRun {
  journal: RunJournal;
  lock: HeldLock;
}

/** Takes a run's lock and opens its journal. Call it inside the transaction that finds the run fit to go on. */
function claimRun(parts: WorkflowParts, run: Run): ClaimedRun | undefined {
  const { host, runner } = parts;
  const lock = acquireLock(host, lockName(run.id), LOCK_TTL);
  if (!lock) return undefined;
  const entries = readEntries(host.db, run.id, run.erased ? undefined : runner.held.of(run.id));
  return { lock, journal: new RunJournal(parts, run, lock, entries, runner.held) };
}

function executeRun(
  parts: WorkflowParts,
  { journal, lock }: ClaimedRun,
  starter: RunStarter,
  inFlight?: InFlightCall,
): void {
  parts.runner.track(new RunExecution(parts, journal, lock, starter, inFlight));
}

export function takeOver(parts: WorkflowParts, id: string): void {
  const { db } = parts.host;
  const claimed = db.transaction(() => {
    const run = findRun(db, id);
    const taken = run?.status === "running" || run?.status === "waiting" ? claimRun(parts, run) : undefined;
    if (run && taken && run.status === "waiting") setStatus(parts, run, "running");
    return taken;
  });
  if (!claimed) return;
  const starter: RunStarter = JSON.parse(claimed.journal.run.starter);
  // The session may have been deleted, or its process killed before it had stored a call.
  const lost = starter.session?.startsWith("ses_") && !parts.sessions.find(starter.user, starter.session);
  executeRun(parts, claimed, lost ? { ...starter, session: id } : starter);
}

const TASK_CHARS = 1000;

export interface RunRequest {
  workflow: Workflow;
  inputs?: JsonObject;
  key?: string;
  /** Refuses any step that turns out not to be read-only. */
  readOnly?: boolean;
  /** Its outcome is recorded as an experience of this task. */
  task?: string;
  triggered?: boolean;
  /** The run's one step, if that call was sent before there was a run. */
  inFlight?: InFlightCall;
}

export interface Prepared extends Checked {
  values: JsonObject;
}

/** Checks everything that can be checked without running a step. */
export async function prepare(parts: WorkflowParts, request: RunRequest, context: RequestContext): Promise<Prepared> {
  const { workflow, inputs = {} } = request;
  // Inline steps declare no inputs, so those that were given are the ones that they may read.
  const given = Object.fromEntries(Object.keys(inputs).map((name) => [name, {}]));
  const declared = workflow.name ? workflow : { ...workflow, inputs: given };
  const checked = await checkWorkflow(parts, declared, context);
  return { ...checked, values: checkInputs(workflow.name ?? "The workflow", checked.inputs, inputs) };
}

function describe(
  parts: WorkflowParts,
  request: RunRequest,
  { plan, tools }: Prepared,
  user: string,
): Pick<NewRun, "name" | "task" | "outline" | "quoting"> {
  const { host, redactor } = parts;
  const builtIns = [...tools.values()].filter(({ upstream }) => !upstream);
  const kept = keepsHistory(host);
  const outline: Outline = plan.steps.map(({ tool, output }) => (kept ? { tool, output } : { tool: REDACTED }));
  return {
    name: (kept && request.workflow.name) || null,
    task: kept && request.task ? clip(redactor.of(user).forStorage(request.task), TASK_CHARS) : null,
    outline: JSON.stringify(outline),
    quoting: Number(builtIns.some(({ history }) => history !== "full")),
  };
}

/** Names the call's session on its caller, so that a run stays in it. */
export function inOwnSession(context: CallContext): RequestContext {
  const { caller, report } = context;
  return { ...context, caller: { ...caller, session: caller.session ?? (report.session || undefined) } };
}

export function storedKey(key: string, triggered = false): string {
  return sha256(`${triggered ? "trigger" : "caller"}:${key}`);
}

/**
 * Stores and starts a run, unless its key has one already, and returns its id. The run is in the caller's `session`.
 */
export async function startRun(parts: WorkflowParts, request: RunRequest, context: RequestContext): Promise<string> {
  const { host, runner, toolRegistry } = parts;
  const { db } = host;
  const { caller } = context;
  const { workflow, inputs = {}, readOnly = false } = request;
  const key = request.key ? storedKey(request.key, request.triggered) : null;
  const asked = key && sha256(canonicalJson([workflow.name ?? workflow.steps, inputs, caller.project?.id]));
  const earlier = (): string | undefined => {
    const run = key ? runWithKey(db, caller.user, key) : undefined;
    if (!run || (run.request === asked && isVisible(caller, run))) return run?.id;
    throw new SpineError("conflict", "This key belongs to a run with other steps or inputs, or in another project.", {
      hint: "Use a new key for new work.",
    });
  };
  const known = earlier();
  if (known) return known;

  const mark = markOf(caller);
  const depth = (mark?.depth ?? 0) + 1;
  if (depth > MAX.levels) throw tooLarge("The nesting of workflows", `${MAX.levels} levels`);
  const prepared = await prepare(parts, request, context);
  context.signal.throwIfAborted();
  if (runner.closing) throw new SpineError("unavailable", "Spine is stopping, so the run was not started.");
  const { plan, tools, values } = prepared;
  const reachable = [...tools.values()].some(({ indirect }) => indirect) ? toolRegistry.usable(caller) : tools.values();
  const offDisk = [...reachable].some(isOffDisk);
  const starter: RunStarter = {
    ...caller,
    person: false,
    readOnly,
    offDisk,
    depth,
    outlasted: Boolean(request.inFlight),
    settings: settingsId(host),
  };

  const started = db.transaction((): string | ClaimedRun => {
    const duplicate = earlier();
    if (duplicate) return duplicate;
    if (countRunning(db, caller.user) >= MAX.runningForUser)
      throw new SpineError("rate_limit", `${MAX.runningForUser} runs are going already.`);
    const run = insertRun(parts, {
      ...describe(parts, request, prepared, caller.user),
      id: newId("run", host.clock.now()),
      user: caller.user,
      key,
      request: asked,
      triggered: Number(request.triggered ?? mark?.triggered ?? false),
      // Even the hash of a short argument gives it away.
      starter: JSON.stringify(offDisk || !keepsHistory(host) ? { ...starter, typed: undefined } : starter),
      place: placeOf(caller),
    });
    const claimed = claimRun(parts, run) as ClaimedRun;
    const { journal } = claimed;
    journal.set(PLAN, { status: "completed", value: plan }, offDisk ? { value: planForDisk(plan, tools) } : undefined);
    const partial = (request.inFlight && hasPlaceholder(values)) || undefined;
    journal.set(INPUTS, { status: "completed", value: values, partial }, offDisk ? WITHHELD : undefined);
    if (request.inFlight) journal.set("1", { status: "running", safe: true });
    journal.commit();
    journal.signal.throwIfAborted();
    return claimed;
  });
  if (typeof started === "string") return started;
  executeRun(parts, started, starter, request.inFlight);
  return started.journal.run.id;
}
