import { SpineError } from "../../../core/errors.ts";
import { stringifyExact } from "../../../lib/json/exact-json.ts";
import { clip, isObject } from "../../../lib/json/json.ts";
import type { Step } from "./definition.ts";
import {
  type Expression,
  type Lookup,
  parseExpression,
  property,
  QUOTED,
  type Reference,
  refusePrototype,
} from "./expression.ts";

export const PLACEHOLDER = /\{\{((?:"[^"]*"|[^{}"])*)\}\}/;
const PLACEHOLDER_OR_TEXT = new RegExp(`${PLACEHOLDER.source}|${QUOTED.source}`, "g");

type Template = Omit<Expression, "source">;

function missing({ source }: Expression): SpineError {
  return new SpineError("validation", `{{${source}}} has no value.`, {
    hint: `Check the path, or give a fallback: {{${source} ?? null}}.`,
  });
}

function inText(expression: Expression, lookup: Lookup): string {
  const value = expression.evaluate(lookup);
  if (value === undefined) throw missing(expression);
  return typeof value === "string" ? value : stringifyExact(value);
}

function compileText(text: string, found: Expression[]): Template["evaluate"] {
  const parts = text.split(PLACEHOLDER).map((part, index) => (index % 2 === 1 ? parseExpression(part) : part));
  found.push(...parts.filter((part) => typeof part !== "string"));
  const [before, lone, after] = parts;
  if (parts.length !== 3 || before || after || typeof lone !== "object")
    return (lookup) => parts.map((part) => (typeof part === "string" ? part : inText(part, lookup))).join("");
  // An optional input that was not given leaves its argument out. Any other gap would change the call unnoticed.
  const optional = /^inputs\.\w+$/.test(lone.source);
  return (lookup) => {
    const value = lone.evaluate(lookup);
    if (value === undefined && !optional) throw missing(lone);
    return value;
  };
}

function compile(value: unknown, found: Expression[]): Template["evaluate"] {
  if (typeof value === "string" && value.includes("{{")) return compileText(value, found);
  if (Array.isArray(value)) {
    const items = value.map((item) => compile(item, found));
    return (lookup) => items.map((item) => item(lookup)).filter((item) => item !== undefined);
  }
  if (!isObject(value)) return () => value;
  const fields = Object.entries(value).map(([key, item]) => [key, compile(item, found)] as const);
  return (lookup) =>
    Object.fromEntries(fields.map(([key, item]) => [key, item(lookup)]).filter(([, item]) => item !== undefined));
}

/** Only the template is searched for `{{ }}`, never the values that fill it. */
export function parseTemplate(value: unknown): Template {
  const found: Expression[] = [];
  const evaluate = compile(value, found);
  return { evaluate, references: found.flatMap(({ references }) => references) };
}

/** Parses a `condition` or `forEach`, which people write with or without braces. */
export function parseBare(given: unknown): Template {
  if (typeof given !== "string") return parseTemplate(given);
  return parseExpression(
    given.replace(PLACEHOLDER_OR_TEXT, (found, bare: string | undefined) => {
      if (bare !== undefined) return `(${bare})`;
      if (!PLACEHOLDER.test(found)) return found;
      // A placeholder may stand inside quotes, as in `'{{order.state}}' == 'open'`.
      const parts = found.slice(1, -1).split(PLACEHOLDER);
      return `(${parts.map((part, index) => (index % 2 === 1 ? `(${part})` : found[0] + part + found[0])).join("+")})`;
    }),
  );
}

/** Parses a path such as `items[0].id` or `items.0.id`. */
function parsePick(path: string): (value: unknown) => unknown {
  const keys = path.replace(/^\$(?=[.[])/, "").match(/[^.[\]"']+/g) ?? [];
  keys.forEach(refusePrototype);
  return (value) => {
    const part = keys.reduce(property, value);
    if (part !== undefined) return part;
    const fields = isObject(value) ? ` It has: ${clip(Object.keys(value).join(", "), 200)}.` : "";
    throw new SpineError("validation", `The tool ran, but its result has no "${clip(path, 100)}" to pick.${fields}`, {
      hint: "The tool has done its work, so leave it out when you run the rest again.",
    });
  };
}

/** Escapes text so that a template gives it back unchanged. */
export function literal(text: string): string {
  return text.replace(/\{+/g, (braces, at) => (braces.length > 1 || at === text.length - 1 ? `{{"${braces}"}}` : "{"));
}

interface CompiledStep {
  args: Template;
  condition?: Template;
  forEach?: Template;
  pick?(value: unknown): unknown;
  /** The variables that its `forEach` sets. */
  locals: string[];
  /** The variables that it reads from the workflow, without its locals. */
  reads: Reference[];
}

const compiled = new WeakMap<object, CompiledStep>();

/** A step's expressions, parsed once. It throws when one is refused. */
export function compileStep(step: Omit<Step, "onError">): CompiledStep {
  let result = compiled.get(step);
  if (!result) {
    const args = parseTemplate(step.args ?? {});
    const condition = step.condition === undefined ? undefined : parseBare(step.condition);
    const forEach = step.forEach === undefined ? undefined : parseBare(step.forEach);
    const locals = forEach ? [step.as ?? "item", "index"] : [];
    const forItem = [...args.references, ...(condition?.references ?? [])];
    const reads = [...(forEach?.references ?? []), ...forItem.filter(([name]) => !locals.includes(name))];
    result = { args, condition, forEach, locals, reads, pick: step.pick ? parsePick(step.pick) : undefined };
    compiled.set(step, result);
  }
  return result;
}
