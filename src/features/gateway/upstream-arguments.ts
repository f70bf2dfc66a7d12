import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { invalidArguments, unknownArgument } from "../../core/arguments.ts";
import type { SpineError } from "../../core/errors.ts";
import { isObject, type JsonObject, objectIn } from "../../core/json.ts";
import { branchesOf, mapSubschemas, propertiesOf, requiredOf } from "../../core/json-schema.ts";
import { nearest } from "../../core/nearest.ts";

// Left to the server: formats and patterns differ between languages, and another's pattern could run for ever here.
const NOT_CHECKED = [
  "format",
  "pattern",
  "multipleOf",
  "$schema",
  "$id",
  "id",
  "not",
  "if",
  "then",
  "else",
  "unevaluatedProperties",
  "unevaluatedItems",
];

/** The schema less whatever could refuse a call that the server itself would take. */
function lenient(schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const { oneOf, nullable, patternProperties, ...rest } = mapSubschemas(schema, lenient);
  for (const keyword of NOT_CHECKED) delete rest[keyword];
  // Some generators write every keyword, with null or an empty list for those that are not set.
  for (const [keyword, value] of Object.entries(rest))
    if (value === null && keyword !== "const" && keyword !== "default") delete rest[keyword];
  if (Array.isArray(rest.enum) && rest.enum.length === 0) delete rest.enum;
  // Without their patterns, alternatives may overlap.
  if (oneOf && !rest.anyOf) rest.anyOf = oneOf;
  if (patternProperties) delete rest.additionalProperties;
  const types = [rest.type ?? []].flat();
  if (types.some((type) => !/^(string|number|integer|boolean|array|object|null)$/.test(String(type)))) delete rest.type;
  for (const bound of ["exclusiveMinimum", "exclusiveMaximum"])
    if (typeof rest[bound] === "boolean") delete rest[bound];
  const properties = objectIn(rest.properties);
  rest.required = requiredOf(rest).filter((name) => !isObject(properties[name]) || !("default" in properties[name]));
  return nullable === true ? { anyOf: [rest, { type: "null" }] } : rest;
}

interface Checker {
  validator: Validator | undefined;
  known: string[];
  /** Whether arguments that it does not name are refused, expected, or merely not mentioned. */
  others: "refused" | "expected" | "unsaid";
}

const checkers = new WeakMap<JsonObject, Checker>();

function checkerFor(schema: JsonObject): Checker {
  let checker = checkers.get(schema);
  if (!checker) {
    const known = [...propertiesOf(branchesOf(schema, schema)).keys()];
    const { additionalProperties, ...root } = lenient(schema) as JsonObject;
    const others =
      additionalProperties === false
        ? "refused"
        : additionalProperties || schema.patternProperties
          ? "expected"
          : "unsaid";
    checker = { known, others, validator: undefined };
    try {
      checker.validator = new Validator(root, "2019-09", false);
    } catch {
      // A schema that cannot be read checks nothing.
    }
    checkers.set(schema, checker);
  }
  return checker;
}

function describe(errors: OutputUnit[]): string[] {
  // The validator reports a failure again at each level above it.
  const leaves = errors.filter(
    ({ keywordLocation }, index) => !errors[index + 1]?.keywordLocation.startsWith(`${keywordLocation}/`),
  );
  const problems = leaves
    .filter(({ keyword }) => keyword !== "false" && keyword !== "$ref")
    .map(({ instanceLocation, error }) => {
      const where = decodeURI(instanceLocation.slice(2)).replaceAll("/", ".");
      const problem = error.replace(/^Instance does not have required property (".*")\.$/, "$1 is required.");
      return `${where && `"${where}": `}${problem.replace(/^Instance /, "")}`;
    });
  return [...new Set(problems)];
}

/** What is wrong with an upstream tool's arguments, when its schema leaves no doubt that something is. */
export function argumentsProblem(tool: string, schema: JsonObject, args: JsonObject): SpineError | undefined {
  const { validator, known, others } = checkerFor(schema);
  const unknown = others === "expected" ? [] : Object.keys(args).filter((name) => !known.includes(name));
  // Servers drop what they do not know, so a misspelt `dry_run` would go unnoticed.
  const misspelt = (name: string): boolean =>
    nearest(
      name,
      known.filter((one) => !(one in args)),
      0.25,
    ) !== undefined;
  const problems = unknown
    .filter((name) => others === "refused" || misspelt(name))
    .map((name) => unknownArgument(name, known));
  try {
    const errors = validator?.validate(args).errors ?? [];
    if (errors.length > 0) problems.push(...describe(errors));
  } catch {
    // A dangling reference: the server will judge.
  }
  return problems.length > 0 ? invalidArguments(tool, problems, known) : undefined;
}
