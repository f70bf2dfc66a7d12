import { isObject, type JsonObject, tryParseJson } from "../core/json.ts";
import { branchesOf, jsonTypeOf, propertiesOf, requiredOf, typesOf } from "../core/json-schema.ts";
import { checkDepth, tooLarge } from "../core/limits.ts";
import type { Tool } from "../core/tool.ts";
import type { Stage } from "./stage.ts";

/** What a schema expects at one place, worked out when a value first gets there. */
class Expectation {
  readonly types: Set<unknown> | undefined;
  readonly required: Set<string>;
  readonly #root: JsonObject;
  readonly #branches: JsonObject[];
  #properties: Map<string, Expectation> | undefined;
  #others: Expectation | undefined;
  #items: Expectation | undefined;

  constructor(root: JsonObject, schemas: unknown[]) {
    this.#root = root;
    this.#branches = schemas.flatMap((schema) => branchesOf(root, schema));
    this.types = schemas.length > 0 ? typesOf(this.#branches) : undefined;
    this.required = new Set(this.#branches.flatMap(requiredOf));
  }

  get saysNothing(): boolean {
    return this.#branches.length === 0;
  }

  property(name: string): Expectation {
    this.#properties ??= new Map(
      [...propertiesOf(this.#branches)].map(([key, schemas]) => [
        key,
        new Expectation(this.#root, [...schemas, ...this.#otherwise(key)]),
      ]),
    );
    this.#others ??= new Expectation(this.#root, this.#otherwise());
    return this.#properties.get(name) ?? this.#others;
  }

  declares(name: string): boolean {
    return this.#properties?.has(name) === true;
  }

  /** What the branches that do not name a property say of all such properties. */
  #otherwise(name?: string): unknown[] {
    return this.#branches
      .filter(({ properties }) => name === undefined || !isObject(properties) || !Object.hasOwn(properties, name))
      .flatMap(({ additionalProperties: others, patternProperties }) =>
        patternProperties || others === true ? [{}] : isObject(others) ? [others] : [],
      );
  }

  items(): Expectation {
    const arrays = (): JsonObject[] => this.#branches.filter((branch) => typesOf([branch])?.has("array"));
    // In a tuple, `items` says nothing about the first places.
    this.#items ??= new Expectation(
      this.#root,
      arrays().map((array) => (array.prefixItems ? {} : array.items)),
    );
    return this.#items;
  }
}

const ARRAY = new Set(["array"]);

function parseIfUnmistakable(text: string, types: Set<unknown> | undefined): unknown {
  if (!types || types.has("string")) return text;
  const parsed = tryParseJson(text);
  if (typeof parsed === "number") {
    // A number too long for a double would silently become another number.
    const exact = Math.abs(parsed) <= Number.MAX_SAFE_INTEGER;
    return exact && (types.has("number") || (types.has("integer") && Number.isInteger(parsed))) ? parsed : text;
  }
  if (!types.has(jsonTypeOf(parsed))) return text;
  checkDepth(parsed);
  return parsed;
}

function repairValue(given: unknown, expected: Expectation): unknown {
  if (expected.saysNothing) return given;
  const value = typeof given === "string" ? parseIfUnmistakable(given, expected.types) : given;
  if (Array.isArray(value)) return value.map((item) => repairValue(item, expected.items()));
  if (!isObject(value)) return value;
  const entries: [string, unknown][] = [];
  for (const [name, item] of Object.entries(value)) {
    const property = expected.property(name);
    // Models often send null for an argument that they mean to leave out.
    const leftOut =
      item === null && expected.declares(name) && property.types?.has("null") === false && !expected.required.has(name);
    if (!leftOut) entries.push([name, repairValue(item, property)]);
  }
  return Object.fromEntries(entries);
}

const expectations = new WeakMap<JsonObject, Expectation>();

/** Turns an array, object, number or boolean sent as a JSON string into itself, where the schema leaves no doubt. */
export function repairArguments(schema: JsonObject, args: JsonObject): JsonObject {
  let expected = expectations.get(schema);
  if (!expected) {
    expected = new Expectation(schema, [schema]);
    expectations.set(schema, expected);
  }
  return repairValue(args, expected) as JsonObject;
}

/** A built-in's list that is too long is refused before its items are looked at, which for a million takes seconds. */
function withListsChecked({ inputSchema: { properties } }: Tool, args: JsonObject): JsonObject {
  let checked = args;
  for (const [name, given] of Object.entries(args)) {
    const most = (properties as Record<string, { maxItems?: number } | undefined>)[name]?.maxItems;
    const list = most !== undefined && typeof given === "string" ? parseIfUnmistakable(given, ARRAY) : given;
    if (most === undefined || !Array.isArray(list)) continue;
    if (list.length > most) throw tooLarge(`A list of ${list.length}`, `${most} ${name}`);
    if (list !== given) checked = { ...checked, [name]: list };
  }
  return checked;
}

export const repair: Stage = (call, next) => {
  const { tool, args } = call;
  call.args = repairArguments(tool.inputSchema, tool.upstream ? args : withListsChecked(tool, args));
  return next(call);
};
