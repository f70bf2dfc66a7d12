import * as z from "zod";
import type { JsonObject } from "../../lib/json/json.ts";
import type { ToolAnnotations } from "../mcp.ts";
import { checkArguments, withPlainNumbers } from "./arguments.ts";
import type { CallContext } from "./call.ts";
import type { ToolResult } from "./result.ts";
import type { HistoryLevel, Tool } from "./tool.ts";

/** What a call does to the world. `idempotent`: doing it twice is the same as doing it once. */
type Effect = "read" | "idempotent" | "write" | "destructive";

const ANNOTATIONS: Record<Effect, ToolAnnotations> = {
  read: { readOnlyHint: true },
  idempotent: { destructiveHint: false, idempotentHint: true },
  write: { destructiveHint: false },
  destructive: { destructiveHint: true },
};

export interface ToolDefinition<Input extends z.ZodObject, Output extends z.ZodType>
  extends Pick<Tool, "name" | "description" | "group" | "listed" | "admin" | "forMembers" | "indirect" | "long"> {
  effect: Effect;
  input: Input;
  output: Output;
  /** A test runs each of these, in order, on a new home. */
  examples: readonly z.input<Input>[];
  history?: HistoryLevel;
  /** Other names that callers give an argument, as in `{ id: "case_id" }`. They are accepted, and never shown. */
  aliases?: Record<string, keyof Input["shape"] & string>;
  /** The arguments that it hands to other tools, which may hold an `ExactNumber`. Any other that holds one is refused. */
  relays?: readonly (keyof Input["shape"] & string)[];
  handler(args: z.output<Input>, context: CallContext): z.input<Output> | Promise<z.input<Output>>;
}

function jsonSchemaOf(schema: z.ZodType): JsonObject {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    // Zod's implied bounds and key types cost the model tokens and tell it nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      delete jsonSchema.propertyNames;
    },
  });
  return rest;
}

const goingOn = z.object({
  run: z.string().describe("With `status` and `message`, in place of the rest, when the call goes on as a run"),
  status: z.string(),
  message: z.string(),
});

/** A long tool gives either its own result or a run. */
function orGoingOn({ properties, required = [], ...rest }: JsonObject): JsonObject {
  const run = jsonSchemaOf(goingOn);
  const { status, ...own } = (properties ?? {}) as JsonObject;
  const either = status && { status: { anyOf: [status, { type: "string", const: "running" }] } };
  return {
    ...rest,
    properties: { ...own, ...(run.properties as JsonObject), ...own, ...(either as JsonObject) },
    anyOf: [{ required }, { required: run.required }],
  };
}

/** An alias beside the argument's own name stays, to be refused as unknown. */
function withOwnNames(args: JsonObject, aliases: Record<string, string> = {}): JsonObject {
  return Object.entries(aliases).reduce((given, [alias, own]) => {
    if (!Object.hasOwn(given, alias) || Object.hasOwn(given, own)) return given;
    const { [alias]: value, ...rest } = given;
    return { ...rest, [own]: value };
  }, args);
}

/** A built-in whose handler gives the whole result, for the few that return something other than one object. */
export function defineRawTool<Input extends z.ZodObject>(
  definition: Omit<ToolDefinition<Input, z.ZodType>, "handler">,
  run: (args: z.output<Input>, context: CallContext) => Promise<ToolResult>,
): Tool {
  const { name, description, group, examples, listed, admin, indirect, long, effect, history = "full" } = definition;
  let inputSchema: JsonObject | undefined;
  let outputSchema: JsonObject | undefined;
  return {
    name,
    description,
    group,
    examples,
    listed,
    admin,
    forMembers: definition.forMembers,
    indirect,
    long,
    history,
    annotations: ANNOTATIONS[effect],
    get inputSchema() {
      inputSchema ??= jsonSchemaOf(definition.input);
      return inputSchema;
    },
    get outputSchema() {
      outputSchema ??= long ? orGoingOn(jsonSchemaOf(definition.output)) : jsonSchemaOf(definition.output);
      return outputSchema;
    },
    validate: (args) =>
      checkArguments(
        name,
        definition.input,
        withPlainNumbers(name, withOwnNames(args, definition.aliases), definition.relays),
      ),
    run: run as Tool["run"],
  };
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodType<JsonObject, JsonObject>>(
  definition: ToolDefinition<Input, Output>,
): Tool {
  const { handler } = definition;
  return defineRawTool(definition, async (args, context) => ({ data: await handler(args, context) }));
}
