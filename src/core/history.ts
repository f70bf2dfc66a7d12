import type { Caller } from "./caller.ts";
import type { ErrorType, RecoveryStep } from "./errors.ts";
import type { CallReport } from "./tool/call.ts";

/** A name that is no tool's may be anything that a caller pasted, so such calls are all kept and counted under this one. */
export const UNKNOWN_TOOL = "(unknown)";

/** One finished call, already redacted and clipped. */
export interface CallRecord {
  id: string;
  session: string;
  caller: Caller;
  tool: string;
  at: number;
  ms: number;
  ok: boolean;
  /** Absent when the failure was the tool's own answer. */
  error?: ErrorType;
  cache?: CallReport["cache"];
  /** What was tried after a fault. */
  recovery?: RecoveryStep[];
  /** Valid JSON, or absent when the tool's history level leaves it out. */
  args?: string;
  result?: string;
  /** Why it failed, where `result` is not kept whole. It may quote the user's data, so it goes when any is erased. */
  message?: string;
}

/** Where the pipeline keeps calls. */
export interface History {
  /** The session that the caller's next call belongs to. It runs for every call, so it must not write. */
  sessionFor(caller: Caller): string;
  /** Resolves once the record is committed. */
  append(record: CallRecord): Promise<void>;
}
