import type { Tool } from "../../../core/tool/tool.ts";
import { isObject, type JsonObject } from "../../../lib/json/json.ts";
import { jsonTypeOf, requiredOf } from "../../../lib/json/json-schema.ts";
import { INPUT_TYPES, type Input, type Workflow } from "../language/definition.ts";
import { withInputsRenamed } from "../language/rename.ts";
import { isIncomplete, type Source, sameInAll, sourceOf, sourcesIn, templateOf } from "./sources.ts";

/** One stored call, as far as the history keeps it. */
export interface ExampleCall {
  args?: JsonObject;
  value?: unknown;
}

const RESERVED = ["inputs", "error", "true", "false", "null", "this", "constructor", "prototype"];

function freeName(wanted: string, taken: string[]): string {
  const base = wanted.replace(/\W+/g, "_").replace(/^[\d_]+/, "") || "value";
  let name = base;
  for (let count = 2; taken.includes(name) || RESERVED.includes(name); count++) name = `${base}_${count}`;
  return name;
}

const typeNamed = (name: unknown): Input["type"] => INPUT_TYPES.find((type) => type === name);

/** Where an input is first used. */
interface Origin {
  field: string;
  step: number;
}

/** Inputs that one field name would not tell apart are named after their steps too, as in `write_file_path`. */
function tellingNames(origins: Map<string, Origin>, outputs: string[]): Record<string, string> {
  const fields = [...origins.values()].map(({ field }) => field);
  const taken: string[] = [];
  const names = [...origins].map(([name, { field, step }]) => {
    const shared = fields.indexOf(field) !== fields.lastIndexOf(field);
    taken.push(freeName(shared ? `${outputs[step]}_${field}` : field, taken));
    return [name, taken.at(-1)];
  });
  return Object.fromEntries(names);
}

/** Works out, from examples of one chain, which earlier value fed each argument. Whatever none fed becomes an input. */
export function inferWorkflow(tools: Tool[], examples: ExampleCall[][]): Workflow {
  const origins = new Map<string, Origin>();
  const inputs: Workflow["inputs"] = {};
  const outputs: string[] = [];
  // Inputs come first: a result that repeats its argument is not where that value came from.
  const fromInputs: Source[] = [];
  let fromOutputs: Source[] = [];

  function newInput(field: string, input: Input, values?: unknown[]): string {
    const name = freeName(field, Object.keys(inputs));
    const step = outputs.length;
    origins.set(name, { field, step });
    inputs[name] = {
      ...input,
      description: `The ${field.replaceAll("_", " ")} for ${tools[step]?.name}.`,
    };
    if (values) fromInputs.push({ expression: `inputs.${name}`, field, values });
    return `{{inputs.${name}}}`;
  }

  /** The members of a list or object that has the same shape in every example. */
  function membersOf(values: unknown[], field: string): { key: string; name: string; values: unknown[] }[] {
    const [first] = values;
    if (!isObject(first) && !Array.isArray(first)) return [];
    if (!sameInAll(values.map((value) => [jsonTypeOf(value), Object.keys(value ?? {}).sort()]))) return [];
    return Object.keys(first).map((key) => ({
      key,
      name: Array.isArray(first) ? field : key,
      values: values.map((value) => (value as JsonObject)[key]),
    }));
  }

  function templateFor(values: unknown[], field: string): string | undefined {
    const sources = [...fromInputs, ...fromOutputs];
    const source = sourceOf(values, field, sources);
    if (source) return `{{${source.expression}}}`;
    return values.every((value) => typeof value === "string") ? templateOf(values, sources) : undefined;
  }

  function isFed(values: unknown[], field: string): boolean {
    return Boolean(templateFor(values, field)) || membersOf(values, field).some((one) => isFed(one.values, one.name));
  }

  function argument(values: unknown[], field: string): unknown {
    const given = values.filter((value) => value !== undefined);
    const incomplete = given.some(isIncomplete);
    const types = given.map(jsonTypeOf);
    // A redacted value is stored as text, whatever it was.
    const type = !incomplete && sameInAll(types) ? typeNamed(types[0]) : undefined;
    if (given.length < values.length) return newInput(field, { type, required: false });
    if (incomplete) return newInput(field, {});
    if (!isFed(values, field))
      return newInput(field, sameInAll(values) ? { type, default: values[0] } : { type }, values);
    const template = templateFor(values, field);
    if (template) return template;
    const members = membersOf(values, field).map((one) => [one.key, argument(one.values, one.name)] as const);
    return type === "array" ? members.map(([, item]) => item) : Object.fromEntries(members);
  }

  function argumentsOf(tool: Tool, stored: (JsonObject | undefined)[]): JsonObject {
    const fields = [...new Set(stored.flatMap((args) => Object.keys(args ?? {})))].filter(
      (field) => !isIncomplete(field),
    );
    const args = fields.map((field) => {
      const values = stored.map((one) => one?.[field]);
      return [field, argument(values, field)];
    });
    if (stored.every((one) => one && !Object.keys(one).some(isIncomplete))) return Object.fromEntries(args);
    // The history lacks some arguments, so the tool's schema must say what they could have been.
    for (const [field, schema] of Object.entries(tool.inputSchema.properties ?? {})) {
      const input = {
        type: typeNamed(isObject(schema) && schema.type),
        required: requiredOf(tool.inputSchema).includes(field),
      };
      if (!fields.includes(field)) args.push([field, newInput(field, input)]);
    }
    return Object.fromEntries(args);
  }

  const steps = tools.map((tool, step) => {
    const stored = examples.map((example) => example[step]?.args);
    const values = examples.map((example) => example[step]?.value);
    const args = argumentsOf(tool, stored);
    const output = freeName(tool.upstream?.name ?? tool.name, outputs);
    outputs.push(output);
    fromOutputs = [...sourcesIn(output, values), ...fromOutputs];
    return { tool: tool.name, args, output };
  });
  return withInputsRenamed({ inputs, steps }, tellingNames(origins, outputs));
}
