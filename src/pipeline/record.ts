import type { Caller } from "../core/caller.ts";
import { messageOf } from "../core/errors.ts";
import type { Services } from "../core/feature.ts";
import type { CallRecord, History } from "../core/history.ts";
import type { Redactor } from "../core/redaction/redactor.ts";
import type { CallOutcome } from "../core/tool/call.ts";
import { isFailure, resultObject } from "../core/tool/result.ts";
import type { HistoryLevel } from "../core/tool/tool.ts";
import type { JsonObject } from "../lib/json/json.ts";
import { excerpt, idsOnly, redactedStart } from "./excerpt.ts";

const MESSAGE_CHARS = 1000;

interface FinishedCall {
  caller: Caller;
  /** The name that it is kept under. */
  tool: string;
  level: HistoryLevel;
  /** Its server's entry keeps the server's words off the disk, and an error may quote them. */
  offDisk: boolean;
  /** The server that the call went to. A secret that it was given may be in the arguments too. */
  server: string | undefined;
  args: JsonObject | undefined;
  at: number;
  outcome: CallOutcome;
}

type Contents = Pick<CallRecord, "args" | "result" | "message">;

function contents({ level, offDisk, args, outcome }: FinishedCall, redactor: Redactor): Contents {
  const result = outcome.error ? { error: outcome.error.message } : resultObject(outcome.result);
  if (level === "full") return { args: args && excerpt(args, redactor), result: excerpt(result, redactor) };
  if (outcome.error) return offDisk ? {} : { message: redactedStart(outcome.error.message, MESSAGE_CHARS, redactor) };
  return level === "ids" ? { result: idsOnly(result) } : {};
}

export function warnUnrecorded({ host }: Services, notices: string[], error: unknown): void {
  host.log("warn", "A call could not be written to the history", { error: messageOf(error) });
  notices.push(`Warning: this call is not in Spine's history. ${messageOf(error)}`);
}

/** Stores a call before its reply is sent. It never rejects: the call has happened, so its result must get through. */
export async function record(services: Services, history: History, finished: FinishedCall): Promise<void> {
  const { caller, tool, server, at, outcome } = finished;
  const { id, session, ms, cache, recovery, notices } = outcome.report;
  const ok = !outcome.error && !isFailure(outcome.result);
  try {
    const { args, result, message } = contents(finished, services.redactor.of(caller.user, server));
    await history.append({
      id,
      session,
      caller,
      tool,
      at,
      ms,
      ok,
      error: outcome.error?.type,
      cache,
      recovery,
      args,
      result,
      message,
    });
  } catch (error) {
    warnUnrecorded(services, notices, error);
  }
}
