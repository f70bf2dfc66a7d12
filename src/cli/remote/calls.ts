import { type ErrorType, SpineError, toSpineError } from "../../core/errors.ts";
import { resultObject } from "../../core/tool/result.ts";
import { isSafe } from "../../core/tool/tool.ts";
import { SECOND, sleep, systemClock } from "../../lib/clock.ts";
import { type JsonObject, tryParseJson } from "../../lib/json/json.ts";
import type { RunView } from "../../modules/workflows/index.ts";
import type { Outcome, TypedCall } from "../hub-client/hub-client.ts";
import { warn } from "../output.ts";
import type { HubRequest, InterruptHandler, RemoteHubConnection } from "./connection.ts";
import { RemoteHubError } from "./failures.ts";

const TOOL_FAILED = 422;
const PASSING: ErrorType[] = ["network", "unavailable", "rate_limit", "timeout"];
/** A hub that restarts resumes its runs, so one failed request does not end the wait for a run. */
const MOST_SILENT_POLLS = 60;

export interface Remote {
  hub: RemoteHubConnection;
  interruption: InterruptHandler;
}

/** One request to a tool. It rejects only when it is aborted. */
async function attempt(hub: RemoteHubConnection, name: string, request: HubRequest): Promise<Outcome> {
  const report: Outcome["report"] = { tool: name, notices: [], recovery: [] };
  try {
    const response = await hub.sendAndWait(`/api/tools/${encodeURIComponent(name)}`, request);
    const said = (tryParseJson(response.headers.get("spine-call") ?? "") ?? {}) as JsonObject;
    Object.assign(report, { tool: said.tool ?? name, notices: said.notices ?? [] });
    const body = await hub.read(response, request, response.ok || response.status === TOOL_FAILED);
    return { report, result: said.mcp ? { mcp: body } : { data: body } };
  } catch (error) {
    request.signal?.throwIfAborted();
    return {
      report: { ...report, recovery: error instanceof RemoteHubError ? error.recovery : [] },
      error: toSpineError(error),
    };
  }
}

export async function callTool(hub: RemoteHubConnection, name: string, request: HubRequest): Promise<JsonObject> {
  const outcome = await attempt(hub, name, request);
  if (outcome.error) throw outcome.error;
  return resultObject(outcome.result);
}

async function waitForRun({ hub, interruption }: Remote, run: string, { progress }: TypedCall): Promise<RunView> {
  const { signal } = interruption;
  const request = { json: { run }, headers: { "Spine-History": "off" }, signal, safe: true };
  for (let silent = 0; ; await sleep(systemClock, SECOND, signal)) {
    const outcome = await attempt(hub, "workflow_status", request);
    if (outcome.error) {
      if (PASSING.includes(outcome.error.type) && ++silent < MOST_SILENT_POLLS) continue;
      throw new SpineError("outcome_unknown", `The run ${run} could not be followed. ${outcome.error.message}`, {
        hint: `It goes on at the hub. \`spine call workflow_status --run ${run}\` shows it.`,
      });
    }
    silent = 0;
    const view = resultObject(outcome.result) as RunView;
    if (view.status !== "running") return view;
    const step = view.steps.find(({ status }) => status === "running")?.progress;
    if (step) progress?.({ progress: step.done, total: step.total });
  }
}

/** Makes the call, and where the hub answers that it goes on as a run, waits for that. */
export async function runToEnd(remote: Remote, call: TypedCall): Promise<Outcome> {
  const { hub, interruption } = remote;
  const { tool, args, fresh, consenting } = call;
  const headers = fresh ? { "Cache-Control": "no-cache" } : undefined;
  const request = { json: args, headers, signal: interruption.signal, safe: isSafe(tool) };
  const outcome = await consenting(() => attempt(hub, tool.name, request));
  const { report } = outcome;
  const data = !outcome.error && "data" in outcome.result ? outcome.result.data : {};
  const { run, status } = data;
  if (typeof run !== "string" || status !== "running" || report.tool === "workflow_status") return outcome;

  // Ctrl-C ends a long call but not a workflow, as it does on this machine.
  const view = await interruption.during(
    () => waitForRun(remote, run, call),
    () =>
      tool.long
        ? callTool(hub, "workflow_control", { json: { run, action: "cancel" } })
        : warn(`The run goes on at the hub. \`spine call workflow_control --run ${run} --action cancel\` ends it.`),
  );
  if (!tool.long) return { report, result: { data: { ...data, message: undefined, ...view } } };
  if (view.status === "completed") return { report, result: { data: view.result as JsonObject } };
  const { type, message, hint } = view.steps[0]?.error ??
    view.error ?? { type: "conflict", message: `Its run, ${run}, is ${view.status}.`, hint: view.message };
  return { report, error: new SpineError(type as ErrorType, message, { hint }) };
}
