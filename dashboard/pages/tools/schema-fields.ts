import { parseExact, stringifyExact } from "../../../src/lib/json/exact-json.ts";
import { fieldError } from "../../api/request.ts";
import type { FieldProps, Values } from "../../ui/form.tsx";
import type { Schema } from "./tool-table.tsx";

const DEEPEST_EXAMPLE = 4;

/** Looks through a reference, and through the choice between one kind of value and null. */
function plain(given: Schema | boolean | undefined, root: Schema, depth = 0): Schema {
  if (typeof given !== "object" || !given || depth > DEEPEST_EXAMPLE) return {};
  const { $ref, anyOf, oneOf, ...own } = given;
  const branches = (anyOf ?? oneOf)?.filter?.((branch) => branch?.type !== "null");
  const target = $ref ? (root.$defs ?? root.definitions)?.[String($ref).split("/").at(-1) ?? ""] : undefined;
  const inner = target ?? (branches?.length === 1 ? branches[0] : undefined);
  return inner ? { ...plain(inner, root, depth + 1), ...own } : given;
}

function propertiesOf(schema: Schema, root = schema): [string, Schema][] {
  return Object.entries(schema.properties ?? {}).map(([name, one]) => [name, plain(one, root)]);
}

const typesOf = ({ type = [] }: Schema): string[] => [type].flat().filter((one) => one !== "null");
const is = (schema: Schema, type: string): boolean => String(typesOf(schema)) === type;
const written = (value: unknown): string => (typeof value === "string" ? value : stringifyExact(value));

/** The schema of its items, if it is a list that can be typed with one item on a line. */
function linesOf(schema: Schema, root: Schema): Schema | undefined {
  const items = plain(schema.items, root);
  return is(schema, "array") && ["string", "number", "integer"].some((type) => is(items, type)) ? items : undefined;
}

/** A value of the right shape. */
function exampleOf(schema: Schema, root: Schema, depth = 0): unknown {
  const inner = (one: Schema | boolean | undefined): unknown => exampleOf(plain(one, root), root, depth + 1);
  const branch = (schema.anyOf ?? schema.oneOf)?.[0];
  const [type] = typesOf(schema);
  if (schema.enum) return schema.enum[0];
  if (depth > DEEPEST_EXAMPLE) return null;
  if (type === "array") return [inner(schema.items)];
  if (type === "object" || schema.properties)
    return Object.fromEntries(propertiesOf(schema, root).map(([name, one]) => [name, inner(one)]));
  if (branch) return inner(branch);
  return type === "boolean" ? false : type === "number" || type === "integer" ? 0 : "…";
}

function shapeOf(schema: Schema, root: Schema): string {
  const items = linesOf(schema, root);
  const kinds: Record<string, string> = { number: "A number.", integer: "A whole number." };
  if (items) return items.enum ? `One a line, of: ${items.enum.map(written).join(", ")}.` : "One a line.";
  const example = exampleOf(schema, root);
  if (typeof example === "object" && example) return `JSON, such as ${stringifyExact(example)}`;
  return schema.enum ? "" : (kinds[String(typesOf(schema))] ?? "");
}

export function fieldsOf(input: Schema): FieldProps[] {
  return propertiesOf(input).map(([name, schema]) => {
    const required = input.required?.includes(name) && schema.default === undefined;
    const choices = schema.enum ?? (is(schema, "boolean") ? [true, false] : undefined);
    const structured = typesOf(schema).some((type) => type === "object" || type === "array");
    const fallback = schema.default === undefined ? "" : `Default: ${written(schema.default) || "empty"}`;
    return {
      name,
      label: `${name}${required ? " (required)" : ""}`,
      hint: [schema.description, shapeOf(schema, input), fallback].filter(Boolean).join(" · "),
      required,
      mono: true,
      options: choices && ["", ...choices.map(written)],
      rows: structured || /^(content|text|body|code|sql)$/.test(name) ? 3 : undefined,
    };
  });
}

function parsed(name: string, text: string, schema: Schema, root: Schema): unknown {
  const types = typesOf(schema);
  const items = linesOf(schema, root);
  if (schema.enum) return schema.enum.find((choice) => written(choice) === text) ?? text;
  if (is(schema, "string")) return text;
  try {
    const value = parseExact(text);
    if (!items || Array.isArray(value)) return value;
  } catch {
    if (types.length === 0 || types.includes("string")) return text;
  }
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "");
  if (items) return lines.map((line) => parsed(name, line, items, root));
  throw fieldError(
    name,
    types.includes("array") || types.includes("object") ? "This is not valid JSON." : "Give a number.",
  );
}

export function argumentsOf(input: Schema, values: Values): Record<string, unknown> {
  const given = propertiesOf(input).filter(([name]) => Object.hasOwn(values, name));
  return Object.fromEntries(given.map(([name, schema]) => [name, parsed(name, values[name] ?? "", schema, input)]));
}

/** What the fields would hold for these arguments, unless something in them has no field that can hold it. */
export function valuesFor(input: Schema, args: Record<string, unknown>): Values | undefined {
  const fields = new Map(fieldsOf(input).map((field) => [field.name, field]));
  const same = (name: string, text: string): boolean => {
    const { rows, options } = fields.get(name) ?? {};
    if (text === "" || (text.includes("\n") && !rows) || options?.includes(text) === false) return false;
    try {
      return stringifyExact(argumentsOf(input, { [name]: text })) === stringifyExact({ [name]: args[name] });
    } catch {
      return false;
    }
  };
  const texts = Object.entries(args).map(([name, value]) => {
    const spellings = [Array.isArray(value) ? value.map(written).join("\n") : written(value), stringifyExact(value)];
    return [name, spellings.find((text) => same(name, text))];
  });
  return texts.every(([, text]) => text !== undefined) ? Object.fromEntries(texts) : undefined;
}

export const exampleArguments = (input: Schema): unknown => exampleOf({ type: "object", ...input }, input);
