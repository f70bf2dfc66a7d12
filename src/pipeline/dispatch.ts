import type { Caller } from "../core/caller.ts";
import { SpineError, toSpineError } from "../core/errors.ts";
import type { Services } from "../core/feature.ts";
import { type History, UNKNOWN_TOOL } from "../core/history.ts";
import { keepsHistory } from "../core/host/host.ts";
import { checkDepth, LIMITS, tooLarge } from "../core/limits.ts";
import { RESENT } from "../core/mcp.ts";
import type { CallOptions, CallOutcome, CallReport } from "../core/tool/call.ts";
import { isReadOnly, type Tool } from "../core/tool/tool.ts";
import { newId } from "../lib/ids.ts";
import { tryParseExact } from "../lib/json/exact-json.ts";
import { isObject, type JsonObject } from "../lib/json/json.ts";
import { record, warnUnrecorded } from "./record.ts";
import { checkResent, outcomeUnknown } from "./recover.ts";
import { redactError } from "./redact.ts";
import { type Call, chain, type Stage } from "./stage.ts";
import type { ToolRegistry } from "./tool-registry.ts";

export type Dispatch = (name: string, args: unknown, caller: Caller, options?: CallOptions) => Promise<CallOutcome>;

const TOOL_NAME = /^[\w.-]{1,128}$/;

function argumentsObject(given: unknown): JsonObject {
  const args = typeof given === "string" ? tryParseExact(given) : (given ?? {});
  if (!isObject(args)) throw new SpineError("validation", "The arguments must be a JSON object.");
  checkDepth(args);
  return args;
}

/** Moves a built-in's `in_session` argument onto the caller. */
function takeNamedSession(given: JsonObject, caller: Caller): [JsonObject, Caller] {
  if (!("in_session" in given)) return [given, caller];
  const { in_session: session, ...args } = given;
  if (session === null || session === "") return [args, caller];
  if (typeof session !== "string") throw new SpineError("validation", '"in_session" must be a session id.');
  return [args, { ...caller, session }];
}

/** Hears of every call, nested ones too, whether or not the history keeps it. It must not throw. */
export type CallObserver = (outcome: CallOutcome, caller: Caller, tool: Tool | undefined) => void;

interface DispatchOptions {
  toolRegistry: ToolRegistry;
  history: History;
  stages: Stage[];
  observers: ReadonlySet<CallObserver>;
}

/** The one path of every call: find the tool and the session, pass the stages, record the outcome. It never rejects. */
export function createDispatch(
  services: Services,
  { toolRegistry, history, stages, observers }: DispatchOptions,
): Dispatch {
  const { host, redactor } = services;
  const run = chain(stages);
  const storable = keepsHistory(host);

  function joinSession(caller: Caller, report: CallReport): void {
    try {
      report.session = history.sessionFor(caller);
    } catch (error) {
      if (caller.session !== undefined) throw error;
      if (storable) warnUnrecorded(services, report.notices, error);
    }
  }

  async function dispatch(
    name: string,
    given: unknown,
    from: Caller,
    options: CallOptions,
    depth: number,
  ): Promise<CallOutcome> {
    const at = host.clock.now();
    const started = performance.now();
    const report: CallReport = {
      id: newId("call", at),
      session: "",
      ms: 0,
      attempts: 0,
      recovery: [],
      notices: [],
      tool: name,
      storable,
      quotesUserData: false,
      cacheable: true,
    };
    const { signal = new AbortController().signal, progress, peer, fresh, readOnly = false } = options;
    let { meta } = options;
    let caller = from;
    let call: Call | undefined;
    let forwarded = false;
    let outcome: CallOutcome;
    try {
      if (depth > LIMITS.callDepth) throw tooLarge("The nesting of calls", `${LIMITS.callDepth} levels`);
      let args: JsonObject;
      try {
        args = argumentsObject(given);
        if (toolRegistry.builtIn(name)) [args, caller] = takeNamedSession(args, caller);
      } finally {
        // Unreadable arguments are a failure in the caller's session too.
        joinSession(caller, report);
      }
      if (options.notFound) throw options.notFound;
      const tool = await toolRegistry.find(name, { caller, signal, progress, peer, meta, fresh });
      report.tool = tool.name;
      report.quotesUserData = toolRegistry.builtIn(tool.name) !== undefined;
      if (meta?.[RESENT] && !tool.indirect) meta = checkResent(tool, meta);
      if (tool.upstream && tool.history !== "full") report.storable = false;
      const nested: Call["call"] = (inner, innerArgs, more) => {
        forwarded = true;
        // A call made by a call is never a person's own, and stays read-only once it is.
        const inherited = { signal, peer, meta, ...more, readOnly: readOnly || more?.readOnly };
        return dispatch(inner, innerArgs, { ...caller, person: false }, inherited, depth + 1);
      };
      const unrecorded = options.unrecorded && !tool.upstream && (caller.person || isReadOnly(tool));
      call = { caller, signal, progress, peer, meta, fresh, report, tool, args, readOnly, unrecorded, call: nested };
      if (depth > 0) call.nested = true;
      if (options.params) call.params = options.params;
      outcome = { report, result: await run(call) };
    } catch (thrown) {
      // An earlier hub may have run the call, so the failure to find its tool here must not read as "it did not run".
      const unchecked = meta?.[RESENT] && !call && toSpineError(thrown).type !== "outcome_unknown";
      const error = unchecked ? outcomeUnknown({ name }, toSpineError(thrown)) : thrown;
      outcome = { report, error: redactError(redactor.of(caller.user, call?.tool.upstream?.server), error) };
    }
    report.ms = Math.round((performance.now() - started) * 100) / 100;
    for (const observer of observers) observer(outcome, caller, call?.tool);

    const own = call?.tool.history ?? "none";
    // A failure is always kept, unless it is that of an inner call, which has its own record.
    const kept = own !== "none" || (outcome.error && !forwarded);
    const unrecorded = options.covered || (call ? call.unrecorded : options.unrecorded && caller.person);
    if (storable && kept && report.session && !unrecorded) {
      const entries = call ? [] : toolRegistry.entriesBehind(name, caller);
      const ofServer = outcome.error?.fault || entries.some(([server]) => name.startsWith(`${server}__`));
      const known = call || toolRegistry.builtIn(name) || (ofServer && TOOL_NAME.test(name));
      // The call may have gone on to a server that keeps less, as a fallback does.
      const offDisk = !report.storable || entries.some(([, entry]) => entry.history === "names");
      const level = own === "none" || (own === "full" && offDisk) ? "names" : own;
      const [tool, server] = [known ? report.tool : UNKNOWN_TOOL, call?.tool.upstream?.server];
      await record(services, history, { caller, tool, level, offDisk, server, args: call?.args, at, outcome });
    }
    return outcome;
  }

  return (name, args, caller, options = {}) => dispatch(name, args, caller, options, 0);
}
