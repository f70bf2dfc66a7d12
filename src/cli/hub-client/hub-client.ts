import type { SpineError } from "../../core/errors.ts";
import type { CallReport, RequestOptions } from "../../core/tool/call.ts";
import type { ToolResult } from "../../core/tool/result.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import type { LoginPlan } from "../../server/operations/login.ts";
import type { HubStatus } from "../../server/operations/status.ts";
import type { ToolListing, ToolView } from "../../server/operations/tool-listing.ts";

export type Outcome = { report: Pick<CallReport, "tool" | "notices" | "recovery"> } & (
  | { result: ToolResult; error?: undefined }
  | { error: SpineError }
);

export interface TypedCall extends Pick<RequestOptions, "fresh" | "progress"> {
  tool: ToolView;
  args: JsonObject;
  /** Makes one attempt, and more for as long as the person answers requests for approval. */
  consenting(attempt: () => Promise<Outcome>): Promise<Outcome>;
}

/**
 * All that commands need of a hub, whether it is this machine's or the one in `SPINE_URL`. On this machine `add`,
 * `remove` and `doctor` work on the home's files instead, since they must also work where no hub can be opened; `ui`
 * may be the hub itself; and `hook` has no time to check a remote hub first.
 */
export interface HubClient {
  place: { home: string } | { hub: string };
  /** Where it serves the network, if it does. */
  address(): Promise<string | undefined>;
  /** Calls a tool as the person, and throws its error. */
  call(name: string, args?: JsonObject): Promise<JsonObject>;
  /** Makes a call as it was typed, to its end. A path in it is one on this machine. */
  run(call: TypedCall): Promise<Outcome>;
  /** With `toCall`, a tool that cannot be found goes into the history as a failed call. */
  find(name: string, toCall: boolean): Promise<ToolView>;
  tools(): Promise<ToolListing>;
  status(check: boolean): Promise<HubStatus>;
  reveal(secret: string, user: string | undefined): Promise<string>;
  planLogin(server: string, user: string | undefined): Promise<LoginPlan>;
}

export type HubCommand<T> = (port: HubClient) => T | Promise<T>;
