import { messageOf, SpineError } from "../../../core/errors.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { SECOND, within } from "../../../lib/clock.ts";
import { REPLY_TIMEOUT_MS } from "../limits.ts";
import type { RunView } from "../schemas.ts";
import { deleteEntry, END, type Entry, readEntries, writePiece } from "./entries.ts";
import { follow, showRun } from "./follow.ts";
import { CANCELLED } from "./run-journal.ts";
import { placeOf, type Run, requireRun, setStatus } from "./run-table.ts";
import { requireToken } from "./step-caller.ts";
import type { WorkflowParts } from "./workflow-runner.ts";

type Action = "resume" | "retry" | "skip" | "cancel";

const CANCEL_WAIT_MS = 2 * SECOND;

function refusal(run: Run, action: Action): SpineError | undefined {
  const { status } = run;
  const cannot = (hint: string): SpineError =>
    new SpineError("conflict", `The run's status is ${status}, so "${action}" does not apply.`, { hint });
  if (status === "completed" || status === "cancelled") return cannot("Start a new run.");
  if (action === "cancel") return undefined;
  if (run.erased && status !== "running") return cannot("Its inputs and outputs have been erased. Start a new run.");
  if (status === "running" && action !== "resume") return cannot("Wait for it, or cancel it.");
  if (status === "needs_attention" && action === "resume")
    return cannot('Find out whether the step took effect. Then use "skip" if it did, or "retry" if it did not.');
  return undefined;
}

const STOPPED = ["failed", "waiting", "needs_attention"];

/** The entries that an action applies to: those of one step, with its items and nested steps, or else all. */
interface Target {
  entries: [path: string, entry: Entry][];
  /** The entries with this status are the ones that stopped it. */
  status: string;
}

function targetOf({ host }: WorkflowParts, run: Run, step: number | undefined): Target {
  const all = readEntries(host.db, run.id);
  if (step === undefined) return { entries: [...all], status: run.status };
  const { status = "pending", tolerated } = all.get(String(step)) ?? {};
  if (!STOPPED.includes(status) || tolerated)
    throw new SpineError("conflict", `Step ${step} has not stopped the run, so it cannot be skipped.`);
  return { entries: [...all].filter(([path]) => path === END || Number.parseInt(path, 10) === step), status };
}

/** Clears the steps that stopped the run, or marks them as skipped. One that could not go on keeps its errors. */
function reopen(parts: WorkflowParts, run: Run, action: Action, target: Target): void {
  const { db } = parts.host;
  try {
    requireToken(parts, JSON.parse(run.starter));
  } catch (error) {
    throw new SpineError("conflict", `The run cannot go on without the token that started it. ${messageOf(error)}`, {
      hint: "Start a new run.",
    });
  }
  const entries = [...readEntries(db, run.id)];
  if (run.status === "failed" && entries.some(([path, { status }]) => path.includes("!") && status === "completed")) {
    throw new SpineError("conflict", "Its onError steps have undone earlier ones, so it cannot go on.", {
      hint: "Start a new run.",
    });
  }
  for (const [path, { status, tolerated, derived, tookEffect }] of target.entries) {
    const stale = path === END || (target.status === "failed" && path.includes("!"));
    if (!stale && (status !== target.status || tolerated)) continue;
    if (tookEffect && !stale && action !== "skip") {
      throw new SpineError("conflict", `Step ${path} took effect, in whole or in part, and is not safe to repeat.`, {
        hint: 'Do what is left of it by hand, then use "skip".',
      });
    }
    deleteEntry(db, run.id, path);
    if (action === "skip" && !stale && !derived)
      writePiece(db, run, path, 0, "{}", { status: "skipped", skipped: "request" });
  }
}

/** Withdraws the run's approval requests. Another run that waits for the same request then asks again. */
function withdrawRequests({ policy }: WorkflowParts, { entries }: Target): void {
  for (const [, { status, approval }] of entries) if (status === "waiting" && approval) policy.withdraw(approval);
}

export async function control(
  parts: WorkflowParts,
  { run: id, action, step }: { run: string; action: Action; step?: number },
  context: CallContext,
): Promise<RunView> {
  const { host, runner } = parts;
  if (step !== undefined && action !== "skip")
    throw new SpineError("validation", 'workflow_control: "step" goes only with the action "skip".');
  const deadline = host.clock.now() + REPLY_TIMEOUT_MS;
  const run = host.db.transaction(() => {
    const found = requireRun(host.db, context.caller, id);
    if (action === "cancel" && found.status === "cancelled") return found;
    const refused = refusal(found, action);
    if (refused) throw refused;
    if (action !== "cancel" && found.status === "running") return found;
    const target = targetOf(parts, found, step);
    if (action === "cancel" || action === "skip") withdrawRequests(parts, target);
    if (action !== "cancel") reopen(parts, found, action, target);
    setStatus(parts, found, action === "cancel" ? "cancelled" : "running");
    return found;
  });
  if (action === "cancel") {
    const execution = runner.active.get(run.id);
    execution?.journal.stop(CANCELLED);
    if (execution) await within(host.clock, CANCEL_WAIT_MS, execution.finished);
    return showRun(parts, run.id, context);
  }
  if (run.place === placeOf(context.caller)) return follow(parts, run.id, context, deadline);
  context.report.notices.push("The run was started in another place, and goes on in a Spine process there.");
  return showRun(parts, run.id, context);
}
