import { SpineError } from "../../../core/errors.ts";
import { clip, isObject } from "../../../lib/json/json.ts";
import { variable, type Workflow } from "./definition.ts";
import { QUOTED } from "./expression.ts";
import { PLACEHOLDER } from "./template.ts";

const READ_OR_TEXT = new RegExp(`(?<![\\p{L}\\d_.])inputs\\.([\\p{L}_][\\p{L}\\d_]*)|${QUOTED.source}`, "gu");
const PLACEHOLDERS = new RegExp(PLACEHOLDER.source, "g");

function checkNames(renamed: Map<string, string>, names: string[]): void {
  for (const [old, name] of renamed) {
    const refuse = (message: string): SpineError =>
      new SpineError("validation", message, { details: { field: `rename_inputs.${old}` } });
    if (!variable.safeParse(name).success)
      throw refuse("Name an input with letters, digits and _, and start with a letter.");
    if (names.indexOf(name) !== names.lastIndexOf(name)) throw refuse(`Two inputs would be named "${clip(name, 80)}".`);
  }
}

/** Renames inputs where they are declared and where a step reads them. Text that only looks like a read stays. */
export function withInputsRenamed(workflow: Workflow, names: Record<string, string>): Workflow {
  const renamed = new Map(Object.entries(names).filter(([old, name]) => old !== name));
  if (renamed.size === 0) return workflow;
  const inputs = Object.entries(workflow.inputs).map(([name, input]) => [renamed.get(name) ?? name, input] as const);
  checkNames(
    renamed,
    inputs.map(([name]) => name),
  );

  const inExpression = (source: string): string =>
    source.replace(READ_OR_TEXT, (found, name?: string) => (name ? `inputs.${renamed.get(name) ?? name}` : found));
  const inTemplate = (value: unknown): unknown => {
    if (typeof value === "string") return value.replace(PLACEHOLDERS, inExpression);
    if (Array.isArray(value)) return value.map(inTemplate);
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, one]) => [key, inTemplate(one)]))
      : value;
  };
  // A condition may be bare, and may also hold a placeholder inside quotes.
  const inBare = (source: string): string =>
    source.replace(READ_OR_TEXT, (found, name?: string) => (name ? inExpression(found) : String(inTemplate(found))));
  const inField = (field: string, value: unknown): unknown => {
    if (field === "onError" && Array.isArray(value)) return value.map(inStep);
    return /^(condition|forEach)$/.test(field) && typeof value === "string" ? inBare(value) : inTemplate(value);
  };
  const inStep = (step: unknown): unknown =>
    isObject(step)
      ? Object.fromEntries(Object.entries(step).map(([field, one]) => [field, inField(field, one)]))
      : step;
  return { ...workflow, inputs: Object.fromEntries(inputs), steps: workflow.steps.map(inStep) };
}
