import { text as readStream } from "node:stream/consumers";
import { parseJsonc } from "../core/config/jsonc.ts";
import { errorBody, type RecoveryStep, SpineError, toSpineError } from "../core/errors.ts";
import { checkDepth } from "../core/limits.ts";
import type { ContentBlock, Progress } from "../core/mcp.ts";
import { isFailure, resultObject, type ToolResult } from "../core/tool/result.ts";
import { readText } from "../hosts/node/files/files.ts";
import { stringifyExact } from "../lib/json/exact-json.ts";
import { isObject, type JsonObject } from "../lib/json/json.ts";
import type { ToolView } from "../server/operations/tool-listing.ts";
import { askAtTerminal } from "./approvals/approvals.ts";
import { errorText } from "./error-text.ts";
import { withHubClient } from "./hub-client/connect.ts";
import type { HubClient, Outcome, TypedCall } from "./hub-client/hub-client.ts";
import { print, printJson, render, warn } from "./output.ts";
import { parseFlags, toolHelp } from "./tool-flags.ts";

export interface CallFlags {
  args?: string;
  json?: boolean;
  fresh?: boolean;
  help?: boolean;
}

const FAILED = 1;
const USAGE = 2;

async function readArguments(given: string | undefined): Promise<JsonObject> {
  if (given === undefined) return {};
  const text =
    given === "-" ? await readStream(process.stdin) : given.startsWith("@") ? readText(given.slice(1)) : given;
  if (text === undefined) throw new SpineError("validation", `--args names ${given.slice(1)}, which does not exist.`);
  const parsed = parseJsonc(text);
  if (!parsed.error && isObject(parsed.value)) return parsed.value;
  const where = parsed.error
    ? `: ${parsed.error.message} at line ${parsed.error.line}, column ${parsed.error.column}`
    : "";
  throw new SpineError("validation", `--args is not a JSON object${where}.`, {
    hint: `Write it like this: --args '{"query": "text"}'`,
  });
}

function blockText(block: ContentBlock): string {
  const inner = isObject(block.resource) ? block.resource : block;
  return typeof inner.text === "string"
    ? inner.text
    : `[${[block.type, inner.mimeType, inner.uri].filter(Boolean).join(" ")}]`;
}

function forPeople(result: ToolResult): string {
  if ("data" in result) return render(result.data);
  const { content = [], structuredContent } = result.mcp;
  return content.length > 0
    ? content.map(blockText).join("\n")
    : (stringifyExact(structuredContent, undefined, 2) ?? "");
}

function fail(error: SpineError, exitCode: number, { json }: CallFlags, recovery: RecoveryStep[] = []): number {
  if (json) printJson({ error: errorBody(error, recovery, Boolean(process.env.SPINE_DEBUG)) });
  else process.stderr.write(errorText(error));
  return exitCode;
}

/** Looking at a failed run is no failure, but setting one going is. */
function startedFailedRun(tool: string, result: ToolResult): boolean {
  const { run, status } = "data" in result ? result.data : ({} as JsonObject);
  return typeof run === "string" && tool !== "workflow_status" && (status === "failed" || status === "needs_attention");
}

function show(outcome: Outcome, flags: CallFlags): number {
  for (const notice of outcome.report.notices) warn(notice);
  if (outcome.error)
    return fail(outcome.error, outcome.error.type === "validation" ? USAGE : FAILED, flags, outcome.report.recovery);
  if (flags.json) printJson(resultObject(outcome.result));
  else (isFailure(outcome.result) ? warn : print)(forPeople(outcome.result));
  return isFailure(outcome.result) || startedFailedRun(outcome.report.tool, outcome.result) ? FAILED : 0;
}

function showProgress({ progress, total, message }: Progress): void {
  warn([total === undefined ? progress : `${progress}/${total}`, message].join(" "));
}

async function call(port: HubClient, name: string, words: string[], flags: CallFlags): Promise<number> {
  let args: JsonObject;
  let tool: ToolView;
  try {
    tool = await port.find(name, !flags.help);
    if (flags.help) {
      print(toolHelp(tool));
      return 0;
    }
    args = { ...(await readArguments(flags.args)), ...parseFlags(tool, words) };
    checkDepth(args);
  } catch (thrown) {
    const error = toSpineError(thrown);
    return fail(error, error.type === "validation" || error.type === "not_found" ? USAGE : FAILED, flags);
  }
  const progress = process.stderr.isTTY ? showProgress : undefined;
  const consenting: TypedCall["consenting"] = async (attempt) => {
    let outcome = await attempt();
    // A model with a shell can run this command too, so it gets no consent for free.
    while (outcome.error?.type === "approval_required" && (await askAtTerminal(port, outcome.error.details?.approval)))
      outcome = await attempt();
    return outcome;
  };
  return show(await port.run({ tool, args, fresh: flags.fresh, progress, consenting }), flags);
}

/** `spine call`. Resolves with the exit code. */
export function callTool(name: string, words: string[], flags: CallFlags): Promise<number> {
  return withHubClient((port) => call(port, name, words, flags)).catch((error: unknown) =>
    fail(toSpineError(error), FAILED, flags),
  );
}
