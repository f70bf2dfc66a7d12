import type { JsonObject } from "../../lib/json/json.ts";
import type { Caller } from "../caller.ts";
import type { RecoveryStep, SpineError } from "../errors.ts";
import type { Peer, Progress } from "../mcp.ts";
import type { ToolResult } from "./result.ts";

/** What an interface can attach to any request. */
export interface RequestOptions {
  signal?: AbortSignal;
  /** Absent when nobody listens. */
  progress?: (update: Progress) => void;
  /** Absent for REST, the CLI and background work, which cannot be asked anything. */
  peer?: Peer;
  /** The request's `_meta` (trace context, say), passed on to upstreams. */
  meta?: JsonObject;
  /** Skips the cache. */
  fresh?: boolean;
}

export interface CallOptions extends RequestOptions {
  /** The fields of a `tools/call` beside its name and arguments, such as `task`, for a server that is served as itself. */
  params?: JsonObject;
  /** Refuses a tool that is not marked read-only. */
  readOnly?: boolean;
  /** Keeps a built-in out of the history, if it only reads or a person calls it: the dashboard's own requests. */
  unrecorded?: boolean;
  /** The built-in that makes this call stands for it in the history, which so keeps no more than that one allows. */
  covered?: boolean;
  /** The interface has already failed to find the tool, so the call is only recorded, with this error. */
  notFound?: unknown;
}

/** What became of a call. Stages fill it in as the call passes them. */
export interface CallReport {
  id: string;
  session: string;
  ms: number;
  attempts: number;
  cache?: "l1" | "l2" | "l3" | "miss";
  recovery: RecoveryStep[];
  /** Sentences for the caller beside the result: a server lost its state, history could not be written. */
  notices: string[];
  /** The name of the tool that gave the result, and whether that result may be put on the disk. */
  tool: string;
  storable: boolean;
  /** Whether the result may quote a memory or evidence, so that erasing those must erase it too. It starts true for built-ins. */
  quotesUserData: boolean;
  /** The server that answered in place of the tool's own. */
  fallback?: string;
  /** A stage clears this when the result depends on more than the arguments. */
  cacheable: boolean;
}

export type CallOutcome = { report: CallReport } & ({ result: ToolResult; error?: undefined } | { error: SpineError });

export interface RequestContext extends RequestOptions {
  caller: Caller;
  signal: AbortSignal;
}

/** What a tool's handler gets beside its arguments. */
export interface CallContext extends RequestContext {
  report: CallReport;
  params?: JsonObject;
  /** Set by recovery for the attempt after a time-out. */
  timeFactor?: number;
  /** Makes another call, with this caller's rights, in this session. It never rejects. */
  call(name: string, args: unknown, options?: CallOptions): Promise<CallOutcome>;
}
