import { REDACTED } from "../../../core/redaction/redactor.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { sleep, unlessAborted, within } from "../../../lib/clock.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { Call } from "../../../pipeline/stage.ts";
import type { Plan } from "../language/plan.ts";
import { REPLY_TIMEOUT_MS } from "../limits.ts";
import type { RunView, StepStatus } from "../schemas.ts";
import { END, type Entry, PLAN, readEntries } from "./entries.ts";
import { markOf } from "./guard.ts";
import type { RunExecution } from "./run-execution.ts";
import { type Outline, type Run, requireRun } from "./run-table.ts";
import { inOwnSession, type RunRequest, startRun } from "./start.ts";
import type { InFlightCall } from "./step-caller.ts";
import type { WorkflowParts } from "./workflow-runner.ts";

function statusOf(run: Run, entry: Entry | undefined): StepStatus {
  const status = entry?.status ?? "pending";
  if (run.status === "running" || (status !== "running" && status !== "waiting")) return status;
  if (status === "running" && !entry?.safe) return "needs_attention";
  return run.status === "cancelled" ? "cancelled" : status === "running" ? "pending" : status;
}

function advice({ id, status }: Pick<Run, "id" | "status">, approval?: string): string | undefined {
  if (status === "running") return `It goes on. Ask workflow_status for run ${id}; do not start it again.`;
  if (status === "waiting")
    return `Ask the user to answer on the page "approvals" of dashboard_open, or to read it with \`spine approvals\` and run \`spine approve ${approval}\`. The run then goes on by itself.`;
  if (status !== "needs_attention") return undefined;
  return 'Find out whether that step took effect. Then call workflow_control: "skip" if it did, "retry" if it did not.';
}

function whySkipped({ skipped }: Entry, entries: Map<string, Entry>): string | undefined {
  if (skipped === "request") return "It was skipped on request.";
  if (skipped === "condition") return "Its condition did not hold.";
  if (skipped === undefined) return undefined;
  const { status } = entries.get(String(skipped + 1)) ?? {};
  const fate = status === "skipped" ? "was skipped" : status === "failed" ? "failed" : "gave none";
  return `It needs the result of step ${skipped + 1}, which ${fate}.`;
}

function viewOf(run: Run, entries: Map<string, Entry>): RunView {
  const outline: Outline = (entries.get(PLAN)?.value as Plan | undefined)?.steps ?? JSON.parse(run.outline);
  const steps = outline.map((step, index) => ({ ...step, entry: entries.get(String(index + 1)) }));
  const shown = steps.filter(
    ({ entry }) => entry?.value !== undefined && (entry.status === "completed" || entry.tolerated),
  );
  const kept = shown.filter(({ entry }) => !entry?.partial || entry.value !== REDACTED);
  const last = steps.at(-1);
  const approval: string | undefined = JSON.parse(run.approvals)[0];
  const stopped = run.status === "failed" || run.status === "needs_attention";
  const gaps = shown.some(({ entry }) => entry?.partial) && "Some values were kept off the disk, or have been erased.";
  return {
    run: run.id,
    name: run.name ?? undefined,
    status: run.status,
    outputs: Object.fromEntries(kept.flatMap(({ output, entry }) => (output ? [[output, entry?.value]] : []))),
    result: last && !last.output && kept.includes(last) ? last.entry?.value : undefined,
    steps: steps.map(({ tool, output, after, entry }, index) => ({
      tool,
      status: statusOf(run, entry),
      output,
      after: String(after) === String(index > 0 ? index - 1 : "") ? undefined : after,
      progress: entry?.progress,
      error: entry?.error,
      reason: entry && whySkipped(entry, entries),
      approval: run.status === "waiting" ? entry?.approval : undefined,
    })),
    error: stopped ? entries.get(END)?.error : undefined,
    approval,
    message: [advice(run, approval), gaps].filter(Boolean).join(" ") || undefined,
  };
}

const POLL_MS = 100;

/** Returns the current view of a run. If this process executed it, `execution` spares reading it back. */
export function showRun(
  { host, runner }: WorkflowParts,
  id: string,
  context: CallContext,
  execution?: RunExecution,
): RunView {
  const run = requireRun(host.db, context.caller, id);
  if (run.erased) runner.held.drop(run.id);
  const held = runner.held.of(run.id);
  if (held) context.report.storable = false;
  // Erasing a memory or evidence must also erase a long result that quotes it.
  if (run.quoting) context.report.quotesUserData = true;
  return viewOf(run, execution?.journal.entries ?? readEntries(host.db, run.id, held));
}

/** Waits until the run stops, here or in another process, or until `deadline`. Giving up the wait does not stop it. */
export async function follow(
  parts: WorkflowParts,
  id: string,
  context: CallContext,
  deadline: number,
): Promise<RunView> {
  const { host, runner } = parts;
  const { caller, signal, report, peer, progress, meta, fresh } = context;
  const waitingClient = { peer, progress, meta, fresh };
  const left = (): number => deadline - host.clock.now();
  runner.serve(caller);
  if (!runner.longLived && !markOf(caller)) signal.addEventListener("abort", () => runner.interrupt(), { once: true });
  let execution: RunExecution | undefined;
  while (left() > 0 && !runner.closing && requireRun(host.db, caller, id).status === "running") {
    if (!runner.active.has(id)) await runner.takeOverDue((run) => run.id === id);
    execution = runner.active.get(id);
    if (!execution) {
      await sleep(host.clock, POLL_MS, signal);
      continue;
    }
    const { calls, finished } = execution;
    calls.waitingClient = waitingClient;
    await within(host.clock, left(), unlessAborted(finished, signal)).finally(() => {
      if (calls.waitingClient === waitingClient) calls.waitingClient = {};
    });
  }
  if (!runner.longLived && runner.active.has(id))
    report.notices.push(
      "This command stays until the run stops. After Ctrl-C, the project's next Spine takes it over.",
    );
  // After a take-over, what this process remembers is out of date.
  return showRun(parts, id, context, execution?.journal.signal.aborted ? undefined : execution);
}

export async function runWorkflow(
  parts: WorkflowParts,
  request: RunRequest,
  context: CallContext,
  deadline = parts.host.clock.now() + REPLY_TIMEOUT_MS,
): Promise<RunView> {
  return follow(parts, await startRun(parts, request, inOwnSession(context)), context, deadline);
}

const ARGUMENT_CHARS = 8000;
const NEVER_STORED = /^(?:contents?|password)$/;

/** Leaves a document or password out of the stored arguments. Such a call cannot be started again, and its run says so. */
function forRun([name, value]: [string, unknown]): [string, unknown] {
  const size = (typeof value === "string" ? value : JSON.stringify(value)).length;
  return [name, NEVER_STORED.test(name) || size > ARGUMENT_CHARS ? REDACTED : value];
}

/** Starts a run whose one step is this call, and gives the reply that its caller gets in place of a result. */
export async function adoptCall(parts: WorkflowParts, call: Call, inFlight: InFlightCall): Promise<JsonObject> {
  const { tool, readOnly } = call;
  const given = Object.entries(call.args).filter(([, value]) => value !== undefined);
  const workflow = {
    name: tool.name,
    inputs: Object.fromEntries(given.map(([name]) => [name, {}])),
    steps: [{ tool: tool.name, args: Object.fromEntries(given.map(([name]) => [name, `{{inputs.${name}}}`])) }],
  };
  const inputs = Object.fromEntries(given.map(forRun));
  const id = await startRun(parts, { workflow, inputs, readOnly, inFlight }, inOwnSession(call));
  return { run: id, status: "running", message: advice({ id, status: "running" }) };
}
