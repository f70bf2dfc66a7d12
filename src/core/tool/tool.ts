import { type JsonObject, objectIn } from "../../lib/json/json.ts";
import type { ServerEntry } from "../config/schema.ts";
import type { ToolAnnotations } from "../mcp.ts";
import type { CallContext } from "./call.ts";
import type { ToolResult } from "./result.ts";

/** How much of a call the history keeps: everything, only the ids in its result, only its name, or nothing. */
export type HistoryLevel = "full" | "ids" | "names" | "none";

export interface UpstreamOrigin {
  server: string;
  /** The server's entry as written, and the hash of what it expands to. */
  entry: ServerEntry;
  key: string;
  /** Tells apart copies with one key that were started by other clients, or with other variables. */
  variant?: string;
  /** A client's own entry starts the server, so that client's rules decide what its model may call. */
  wrapped?: boolean;
  /** The names that such an entry had before. */
  formerly?: string[];
  /** The tool's own name there, and its definition as the server gave it. */
  name: string;
  definition: JsonObject;
  /** Starts the server if need be, and gives the definition that it has now, which may be newer. */
  liveDefinition(context: CallContext): Promise<JsonObject>;
}

/** One type for built-in and upstream tools. Every interface, and the tool reference, derives from it. */
export interface Tool {
  name: string;
  description: string;
  /** A built-in's feature, or an upstream tool's server. */
  group: string;
  upstream?: UpstreamOrigin;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject;
  annotations: ToolAnnotations;
  examples?: readonly JsonObject[];
  /** Shown by `tools/list` on the desktop and the web, unless the config says otherwise. */
  listed?: boolean;
  /** An operation for people: hidden from models, and out of reach of MCP, batches and workflows. */
  admin?: boolean;
  /** With `admin`: it reaches only the caller's own data, so any person who has signed in may use it. */
  forMembers?: boolean;
  /** Reaches data only through other calls, each of which is checked by itself. */
  indirect?: boolean;
  history: HistoryLevel;
  /** It may need minutes, and is safe to start again. A caller who cannot wait gets a `run` id, and it goes on. */
  long?: boolean;
  /** Returns the arguments that `run` takes, or throws a `validation` error. */
  validate(args: JsonObject, context: CallContext): JsonObject | Promise<JsonObject>;
  run(args: JsonObject, context: CallContext): Promise<ToolResult>;
}

export function isReadOnly(tool: Pick<Tool, "annotations">): boolean {
  return tool.annotations.readOnlyHint === true;
}

/** Whether running it twice is harmless. */
export function isSafe(tool: Pick<Tool, "annotations">): boolean {
  return isReadOnly(tool) || tool.annotations.idempotentHint === true;
}

/** Whether its server keeps it for the buttons of an MCP App, so that no model should know of it. */
export function isForAppsOnly({ upstream }: Tool): boolean {
  const { visibility } = objectIn(objectIn(upstream?.definition._meta).ui);
  return Array.isArray(visibility) && !visibility.includes("model");
}

/** Whether its server says that a model may not run it without a person. */
export function needsPerson(tool: Tool): boolean {
  const meta = tool.upstream?.definition._meta;
  return meta !== undefined && (objectIn(meta)["anthropic/requiresUserInteraction"] === true || isForAppsOnly(tool));
}

/** Whether it acts with an account that the hub has at an outside service. */
export function usesHubAccount({ group, upstream }: Tool): boolean {
  return !upstream && ["github", "notion", "llm"].includes(group);
}

/** The names by which globs in the config and on tokens may mean this tool. */
export function namesOf({ name, upstream }: Tool): string[] {
  return upstream ? [name, `${upstream.server}__${upstream.name}`] : [name];
}
