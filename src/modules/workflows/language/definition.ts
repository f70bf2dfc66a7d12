import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import { describeIssue } from "../../../core/tool/arguments.ts";
import { clip, isObject, type JsonObject } from "../../../lib/json/json.ts";
import { jsonObject } from "../../../lib/json/json-object.ts";
import { requiredOf } from "../../../lib/json/json-schema.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { WORKFLOW_PREFIX } from "../../../pipeline/tool-registry.ts";
import { workflowName } from "../limits.ts";

export const INPUT_TYPES = ["string", "number", "integer", "boolean", "array", "object"] as const;

export const variable = z
  .string()
  .regex(/^[\p{L}_][\p{L}\d_]*$/u, "use letters, digits and _, and start with a letter");

const stepShape = z.object({
  tool: z.string().min(1),
  args: z.union([jsonObject, z.string()]).optional(),
  output: variable.optional(),
  pick: z.string().optional(),
  condition: z.union([z.string(), z.boolean()]).optional(),
  needs: z.preprocess((given) => (typeof given === "string" ? [given] : given), z.array(z.string())).optional(),
  forEach: z.union([z.string(), z.array(z.unknown())]).optional(),
  as: variable.optional(),
  onError: z.union([z.enum(["continue", "stop"]), z.array(z.unknown())]).optional(),
  timeout_ms: z.int().positive().optional(),
  description: z.string().optional(),
});

const inputShape = z.looseObject({
  type: z.enum(INPUT_TYPES).optional(),
  description: z.string().optional(),
  default: z.unknown().optional(),
  required: z.boolean().optional(),
});

export type Step = z.output<typeof stepShape>;
export type Input = z.output<typeof inputShape>;

export interface Workflow {
  name?: string;
  description?: string;
  inputs: Record<string, Input>;
  /** Each is read by `parseStep`. */
  steps: unknown[];
  timeout_ms?: number;
}

function parse<Shape extends z.ZodType>(shape: Shape, given: unknown, where = ""): z.output<Shape> {
  const { data, error } = shape.safeParse(given, { reportInput: true });
  if (error) throw new SpineError("validation", where + error.issues.map(describeIssue).join(" "));
  return data;
}

/** Also takes `arguments`, as tool_call spells it, and `workflow: NAME` for that workflow's tool. */
export function parseStep(given: unknown): Step {
  if (!isObject(given)) throw new SpineError("validation", 'A step is an object with a "tool".');
  const { arguments: args, workflow, ...rest } = given;
  const known = Object.keys(stepShape.shape);
  const unknown = Object.keys(rest).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new SpineError("validation", `Unknown field "${clip(unknown, 80)}".${didYouMean(unknown, known)}`, {
      hint: `A step takes: ${known.join(", ")}.`,
    });
  }
  const tool = typeof workflow === "string" ? WORKFLOW_PREFIX + workflowName(workflow) : undefined;
  const fields = Object.entries({ tool, args, ...rest }).filter(([, value]) => value !== null && value !== undefined);
  return parse(stepShape, Object.fromEntries(fields));
}

function parseInput(name: string, given: unknown): Input {
  const where = `Input "${clip(name, 80)}": `;
  if (isObject(given)) return parse(inputShape, given, where);
  if (typeof given !== "string") return { default: given };
  const type = INPUT_TYPES.find((known) => known === given.trim().toLowerCase());
  return type ? { type } : { description: given };
}

/** Each input is a type, a description or `{type, description, default, required}`. A JSON Schema is taken too. */
export function parseInputs(given: JsonObject = {}): Workflow["inputs"] {
  const schema = given.type === "object" && isObject(given.properties) ? given.properties : undefined;
  return Object.fromEntries(
    Object.entries(schema ?? given).map(([name, one]) => [
      name,
      { ...parseInput(name, one), ...(schema && { required: requiredOf(given).includes(name) }) },
    ]),
  );
}

export interface SavedWorkflow extends Workflow {
  name: string;
  description: string;
  /** A built-in whose inputs and outputs hold nothing private. */
  recorded?: boolean;
}
