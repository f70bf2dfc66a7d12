import type { CallContext } from "../../core/call.ts";
import { MINUTE, SECOND } from "../../core/clock.ts";
import { SpineError } from "../../core/errors.ts";
import { isObject, type JsonObject, objectIn } from "../../core/json.ts";
import type { ToolAnnotations } from "../../core/mcp.ts";
import { paramHeaders } from "../../core/param-headers.ts";
import type { Tool } from "../../core/tool.ts";
import type { Catalogs } from "./catalogs.ts";
import type { Instance } from "./instance.ts";
import type { Pool } from "./pool.ts";
import type { ServerSpec } from "./specs.ts";

export function timeoutOf({ entry }: ServerSpec): number {
  return entry.timeoutMs ?? 10 * MINUTE;
}

const NO_SCHEMA: JsonObject = { type: "object" };

function schemaOf(definition: JsonObject): JsonObject {
  return isObject(definition.inputSchema) ? definition.inputSchema : NO_SCHEMA;
}

function annotationsOf(definition: JsonObject): ToolAnnotations {
  return objectIn(definition.annotations);
}

// Loaded with the first upstream call.
let argumentChecks: typeof import("./upstream-arguments.ts") | undefined;

export function upstreamTool(
  pool: Pool,
  catalogs: Catalogs,
  spec: ServerSpec,
  name: string,
  definition: JsonObject,
): Tool {
  const own = String(definition.name);
  const annotations = annotationsOf(definition);
  const inputSchema = schemaOf(definition);

  /** The definition that the server gives now, which may be newer than the stored one that this tool was made from. */
  const currentIn = (instance: Instance): JsonObject => {
    const tools = catalogs.list(instance.catalogId, "tools");
    const live = tools.includes(definition) ? definition : tools.find((tool) => tool.name === own);
    if (!live) throw new SpineError("not_found", `Server "${spec.name}" no longer has the tool "${own}".`);
    return live;
  };

  function liveDefinition(context: CallContext): Promise<JsonObject> {
    const instance = pool.acquire(spec, context);
    return instance.withConnection(context, own, async () => currentIn(instance));
  }

  async function validate(args: JsonObject, context: CallContext): Promise<JsonObject> {
    argumentChecks ??= await import("./upstream-arguments.ts");
    const { argumentsProblem } = argumentChecks;
    const problem = argumentsProblem(name, inputSchema, args);
    if (!problem) return args;

    // The stored schema may be from before an upgrade, so the server gets the last word.
    const instance = pool.existing(spec, context.caller);
    const asking = instance?.runner.current
      ? instance.relistWithin(SECOND).then(() => currentIn(instance))
      : liveDefinition(context);
    const live = await asking.catch(() => definition);
    const remaining = argumentsProblem(name, schemaOf(live), args);
    if (remaining) throw remaining;
    return args;
  }

  return {
    name,
    description: typeof definition.description === "string" ? definition.description : "",
    group: spec.name,
    upstream: { server: spec.name, entry: spec.entry, key: spec.key, name: own, definition, liveDefinition },
    inputSchema,
    outputSchema: isObject(definition.outputSchema) ? definition.outputSchema : undefined,
    annotations,
    history: spec.entry.history ?? "full",
    validate,
    run(args, context) {
      const instance = pool.acquire(spec, context);
      return instance.withConnection(context, own, async (connection) => {
        const live = currentIn(instance);
        const { readOnlyHint, idempotentHint } = annotationsOf(live);
        // This call was allowed, and would be retried, on the strength of those marks.
        if (
          (annotations.readOnlyHint && !readOnlyHint) ||
          (annotations.idempotentHint && !idempotentHint && !readOnlyHint)
        ) {
          throw new SpineError("conflict", `${name} is no longer marked as safe, so it was not run.`, {
            hint: "Call it again.",
          });
        }
        const relayed = {
          method: "tools/call",
          params: { name: own, arguments: args },
          subject: own,
          timeoutMs: timeoutOf(spec) * (context.timeFactor ?? 1),
          headers: () => paramHeaders(schemaOf(live), args),
        };
        return { mcp: await instance.send(connection, relayed, context, context.report.notices) };
      });
    },
  };
}
