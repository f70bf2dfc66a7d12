import { percentDecoded } from "../url-login.ts";
import { ExactNumber } from "./exact-number.ts";
import { isObject, type JsonObject, objectIn } from "./json.ts";

// Reading JSON Schemas written by others, which may be of any draft, recursive or broken.

const MAX_HOPS = 32;

/** What a local `$ref` points at, or `undefined` when it dangles or leads outside the schema. */
export function resolveRef(root: JsonObject, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  return ref
    .split("/")
    .slice(1)
    .map((key) => (key.includes("%") ? percentDecoded(key) : key).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>(
      (node, key) =>
        typeof node === "object" && node && Object.hasOwn(node, key) ? (node as JsonObject)[key] : undefined,
      root,
    );
}

/** A schema and every alternative that it refers to or combines, each once. A dangling reference allows anything. */
export function branchesOf(root: JsonObject, start: unknown): JsonObject[] {
  const branches: JsonObject[] = [];
  const seen = new Map<JsonObject, Set<string>>();
  const visit = (schema: unknown, outerTypes: unknown[] | undefined, hops: number): void => {
    // A part that names no type of its own only narrows the schema around it.
    const add = (branch: JsonObject): void => void branches.push(outerTypes ? { type: outerTypes, ...branch } : branch);
    if (!isObject(schema) || hops > MAX_HOPS) {
      add({});
      return;
    }
    const seenWithin = seen.get(schema) ?? new Set();
    if (seenWithin.has(String(outerTypes))) return;
    seen.set(schema, seenWithin.add(String(outerTypes)));
    const parts: unknown[] = [schema.anyOf, schema.oneOf, schema.allOf].filter(Array.isArray).flat();
    if (typeof schema.$ref === "string") parts.push(resolveRef(root, schema.$ref));
    const types = typesOf([schema]);
    if (types || parts.length === 0) add(schema);
    for (const part of parts) visit(part, types ? [...types] : outerTypes, hops + 1);
  };
  visit(start, undefined, 0);
  return branches.length > 0 ? branches : [{}];
}

export function jsonTypeOf(value: unknown): string {
  if (value instanceof ExactNumber) return "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

function declaredTypes(schema: JsonObject): unknown[] | undefined {
  if (schema.type !== undefined) return [schema.type, ...(schema.nullable === true ? ["null"] : [])].flat();
  if (Array.isArray(schema.enum)) return schema.enum.map(jsonTypeOf);
  if ("const" in schema) return [jsonTypeOf(schema.const)];
  return schema.properties ? ["object"] : undefined;
}

/** The JSON types that the branches allow, or `undefined` when they allow any. */
export function typesOf(branches: JsonObject[]): Set<unknown> | undefined {
  const types = branches.map(declaredTypes);
  return types.includes(undefined) ? undefined : new Set(types.flat());
}

/** The properties that any of the branches declares, each with all of its declarations. */
export function propertiesOf(branches: JsonObject[]): Map<string, unknown[]> {
  const properties = new Map<string, unknown[]>();
  for (const branch of branches) {
    for (const [name, schema] of Object.entries(objectIn(branch.properties))) {
      const declarations = properties.get(name) ?? [];
      declarations.push(schema);
      properties.set(name, declarations);
    }
  }
  return properties;
}

export function requiredOf(schema: JsonObject): string[] {
  return Array.isArray(schema.required) ? schema.required.filter((name) => typeof name === "string") : [];
}

const SCHEMA_KEYWORDS = new Set([
  ...["items", "additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties", "contains"],
  ...["propertyNames", "not", "if", "then", "else", "anyOf", "oneOf", "allOf", "prefixItems"],
]);
const SCHEMA_MAP_KEYWORDS = new Set(["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]);

/** The direct subschemas, which `mapSubschemas` would change. */
export function subschemasOf(schema: JsonObject): unknown[] {
  const found: unknown[] = [];
  for (const keyword in schema) {
    const value = schema[keyword];
    if (SCHEMA_KEYWORDS.has(keyword)) for (const one of Array.isArray(value) ? value : [value]) found.push(one);
    else if (SCHEMA_MAP_KEYWORDS.has(keyword) && isObject(value)) for (const name in value) found.push(value[name]);
  }
  return found;
}

/** A copy of the schema with `change` applied to its direct subschemas, but not to data such as `default`. */
export function mapSubschemas(schema: JsonObject, change: (subschema: unknown) => unknown): JsonObject {
  const changed = (keyword: string, value: unknown): unknown => {
    if (SCHEMA_KEYWORDS.has(keyword)) return Array.isArray(value) ? value.map(change) : change(value);
    if (!SCHEMA_MAP_KEYWORDS.has(keyword) || !isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, subschema]) => [name, change(subschema)]));
  };
  return Object.fromEntries(Object.entries(schema).map(([keyword, value]) => [keyword, changed(keyword, value)]));
}
