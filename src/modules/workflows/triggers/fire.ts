import { type Caller, OWNER } from "../../../core/caller.ts";
import type { TriggerEntry } from "../../../core/config/schema.ts";
import { type ErrorType, errorBody, SpineError, toSpineError } from "../../../core/errors.ts";
import type { SpineEvent } from "../../../core/events.ts";
import { type Cancel, isoTime, MINUTE, within } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/ids.ts";
import { canonicalJson, type JsonObject } from "../../../lib/json/json.ts";
import { parseTemplate } from "../language/template.ts";
import { END, readEntries } from "../runs/entries.ts";
import { type Run, runWithKey } from "../runs/run-table.ts";
import { startRun, storedKey } from "../runs/start.ts";
import type { WorkflowParts } from "../runs/workflow-runner.ts";
import type { Failure } from "../schemas.ts";
import { causedByTrigger, SESSION_PREFIX } from "./event-origin.ts";
import { problems, reportProblem } from "./problems.ts";

/** What comes later than this, as after a laptop's sleep, is a backlog and is dropped. */
const TOO_LATE = MINUTE;

const keyOf = (entry: TriggerEntry, occurrence: string): string => `${sha256(canonicalJson(entry))}:${occurrence}`;

function callerFor(workflow: string, tools: Caller["tools"]): Caller {
  const session = SESSION_PREFIX + workflow;
  return {
    ...{ user: OWNER, platform: "web", client: "spine-trigger", connection: session, session },
    ...{ stateless: true, access: "call", tools, person: false, triggered: true },
  };
}

/**
 * Starts a trigger's run, and returns the error if it cannot. Every process that sees the occurrence tries, and the
 * key lets only one succeed.
 */
export async function fire(
  parts: WorkflowParts,
  entry: TriggerEntry,
  occurrence: string,
  event: JsonObject,
): Promise<SpineError | undefined> {
  const { host, store } = parts;
  try {
    const workflow = store.require(OWNER, entry.workflow);
    const caller = callerFor(workflow.name, entry.tools);
    const offered = Object.entries({ event, ...(event.data as JsonObject) });
    const inputs = entry.inputs
      ? (parseTemplate(entry.inputs).evaluate((name) => (name === "event" ? event : undefined)) as JsonObject)
      : Object.fromEntries(offered.filter(([name]) => Object.hasOwn(workflow.inputs, name)));
    const key = keyOf(entry, occurrence);
    await startRun(parts, { workflow, inputs, key, triggered: true }, { caller, signal: new AbortController().signal });
    problems.delete(entry);
    return undefined;
  } catch (error) {
    reportProblem(host, entry, error);
    return toSpineError(error);
  }
}

export async function fireOnEvent(parts: WorkflowParts, entry: TriggerEntry, event: SpineEvent): Promise<void> {
  const { id, type, at, data, user = OWNER } = event;
  if (user !== OWNER || !parts.runner.firesTriggers || parts.host.clock.now() - at > TOO_LATE) return;
  const caused = await causedByTrigger(parts.host, event);
  if (caused === "perhaps")
    throw new Error(`It ignored ${type} at ${isoTime(at)}, which a triggered run may have caused.`);
  if (caused === "no") await fire(parts, entry, `${id}@${at}`, { type, at: isoTime(at), data });
}

export function fireOnSchedule(
  parts: WorkflowParts,
  entry: TriggerEntry,
  next: (after: number) => number | undefined,
): Cancel {
  const { clock } = parts.host;
  let cancel: Cancel | undefined;
  const wait = (slot: number | undefined): void => {
    if (slot === undefined) return;
    // Timers stand still while a laptop sleeps, so the time is read again every so often.
    cancel = clock.after(Math.min(slot - clock.now(), TOO_LATE / 2), () => {
      const now = clock.now();
      if (now < slot) return wait(slot);
      if (now - slot <= TOO_LATE && parts.runner.firesTriggers)
        void fire(parts, entry, String(slot), { type: "schedule", at: isoTime(slot), data: {} });
      wait(next(now));
    });
  };
  wait(next(parts.host.sleptAt ?? clock.now()));
  return () => cancel?.();
}

// A call of `workflow_control` follows the run to its end, but a refusal comes at once.
const REFUSED_WITHIN_MS = 200;
const UNKNOWN_FAILURE: Failure = { type: "internal", message: "Its run failed." };

function runOf({ host }: WorkflowParts, entry: TriggerEntry, occurrence: string): Run | undefined {
  return runWithKey(host.db, OWNER, storedKey(keyOf(entry, occurrence), true));
}

/** Resumes a failed run from the step that failed, with the rights that it had. */
export async function retry(parts: WorkflowParts, entry: TriggerEntry, occurrence: string): Promise<boolean> {
  const run = runOf(parts, entry, occurrence);
  if (run?.status !== "failed") return false;
  const caller = callerFor(entry.workflow, undefined);
  const retrying = parts.call("workflow_control", { run: run.id, action: "retry" }, caller);
  return !(await within(parts.host.clock, REFUSED_WITHIN_MS, retrying))?.error;
}

/**
 * Reports on a trigger's run. A step that may have run and is unsafe to repeat does not fail a run, so no retry here
 * repeats one.
 */
export async function follow(
  parts: WorkflowParts,
  entry: TriggerEntry,
  occurrence: string,
  again: boolean,
): Promise<"going" | Failure | undefined> {
  const run = runOf(parts, entry, occurrence);
  if (run?.status !== "failed") return run?.status === "running" ? "going" : undefined;
  const failure = readEntries(parts.host.db, run.id).get(END)?.error ?? UNKNOWN_FAILURE;
  if (!again || !errorBody(new SpineError(failure.type as ErrorType, failure.message)).retryable) return failure;
  // Another process may have been quicker.
  const going = (await retry(parts, entry, occurrence)) || runOf(parts, entry, occurrence)?.status !== "failed";
  return going ? "going" : failure;
}
