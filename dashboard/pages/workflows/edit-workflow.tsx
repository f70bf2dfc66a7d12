import type { VNode } from "preact";
import { parseExact, stringifyExact } from "../../../src/lib/json/exact-json.ts";
import { call, fieldError } from "../../api/request.ts";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { type Definition, type Input, written } from "./definition.ts";

/** The hub reports a bad new name under this field. */
const nameField = (input: string): string => `rename_inputs.${input}`;

function parsed(field: string, text: string): unknown {
  try {
    return parseExact(text);
  } catch (error) {
    throw fieldError(field, `This is not valid JSON. ${(error as Error).message}`);
  }
}

function editedInput(name: string, input: Input, values: Values): Input {
  const field = `default.${name}`;
  const text = values[field] ?? "";
  const description = values[`description.${name}`];
  if (text === written(input.default)) return { ...input, description };
  const isText = (input.type ?? "string") === "string";
  return { ...input, description, default: text === "" ? undefined : isText ? text : parsed(field, text) };
}

function InputFields({ name, input }: { name: string; input: Input }): VNode {
  const fallback = written(input.default);
  return (
    <fieldset class="input-fields">
      <legend>Input {name}</legend>
      <Field label="Name" name={nameField(name)} initial={name} mono />
      <Field
        label="Default"
        name={`default.${name}`}
        initial={fallback}
        rows={fallback.includes("\n") ? 3 : undefined}
      />
      <Field label="Description" name={`description.${name}`} initial={input.description} />
    </fieldset>
  );
}

export function EditWorkflow({ of: workflow, onDone }: { of: Definition; onDone(): void }): VNode {
  const { name, description, inputs, steps, timeout_ms, version } = workflow;
  async function save(values: Values, replaces: string | undefined): Promise<string> {
    const kept = Object.entries(inputs).filter(([input]) => values[nameField(input)]?.trim());
    const added = values.added?.split(/[\s,]+/).filter(Boolean) ?? [];
    await call("workflow_save", {
      name,
      replaces,
      timeout_ms,
      description: values.description,
      steps: parsed("steps", values.steps ?? ""),
      inputs: Object.fromEntries([
        ...added.map((input) => [input, {}]),
        ...kept.map(([input, declared]) => [input, editedInput(input, declared, values)]),
      ]),
      rename_inputs: Object.fromEntries(kept.map(([input]) => [input, values[nameField(input)]?.trim()])),
    });
    return "Saved. Runs that have begun keep their steps.";
  }
  return (
    <Form submit="Save" draft={`workflow ${name}`} version={version} action={save} onDone={onDone}>
      <Field
        label="What it does"
        name="description"
        initial={description}
        rows={2}
        hint="Your assistant finds it by this."
      />
      {Object.entries(inputs).map(([input, declared]) => (
        <InputFields key={input} name={input} input={declared} />
      ))}
      <Field
        label="New inputs"
        name="added"
        mono
        hint="Names, with commas between them. To remove an input, clear its name. A new name also goes into the steps."
      />
      <Field label="Steps" name="steps" initial={stringifyExact(steps, undefined, 2)} rows={16} mono required />
    </Form>
  );
}
