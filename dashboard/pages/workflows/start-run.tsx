import type { VNode } from "preact";
import { call } from "../../api/request.ts";
import { go, href } from "../../state/route.ts";
import { Field, type FieldProps, Form, type Values } from "../../ui/form.tsx";
import { capital, words } from "../../ui/format.ts";
import { type Definition, type Input, written } from "./definition.ts";

const YES_OR_NO = { true: "Yes", false: "No" };
const HOW: Record<string, string> = { array: "One on each line, or a list in JSON.", object: "In JSON." };

function fieldOf([name, input]: [string, Input]): FieldProps {
  const { type = "", description, default: fallback } = input;
  const required = fallback === undefined && input.required !== false;
  const choices = type === "boolean" ? Object.keys(YES_OR_NO) : input.enum?.map(written);
  const initial = Array.isArray(fallback) && fallback.length === 0 ? "" : written(fallback);
  return {
    name,
    label: capital(words(name)),
    hint: [description?.replace(/\.?$/, "."), HOW[type], !required && !initial && "Optional."]
      .filter(Boolean)
      .join(" "),
    initial,
    // A field that is cleared takes its default all the same.
    placeholder: initial && `Default: ${initial}`,
    required,
    options: choices && (initial ? choices : ["", ...choices]),
    labels: type === "boolean" ? YES_OR_NO : undefined,
    rows: HOW[type] || initial.includes("\n") ? 3 : undefined,
    secret: /password$/i.test(name),
  };
}

/** The hub turns text into each input's type. Only a list that is written in lines needs more. */
function inputsOf(inputs: Definition["inputs"], values: Values): object {
  // A default that was left as it is keeps its type, because it is not sent.
  const changed = Object.entries(values).filter(([name, text]) => text !== written(inputs[name]?.default));
  const given = changed.map(([name, text = ""]) => {
    const inLines = inputs[name]?.type === "array" && !text.trimStart().startsWith("[");
    return [name, inLines ? text.split("\n").flatMap((line) => line.trim() || []) : text];
  });
  return Object.fromEntries(given);
}

export function StartRun({ name, tool, inputs }: Definition): VNode {
  async function start(values: Values): Promise<void> {
    const here = location.hash;
    const { run } = await call<{ run: string }>(tool, inputsOf(inputs, values));
    // The reply waits for a slow run, by when the user may have gone on to something else.
    if (location.hash === here) go(href("workflows", run));
  }
  const fields = Object.entries(inputs).map(fieldOf);
  return (
    <Form key={JSON.stringify(inputs)} submit="Run" draft={`run ${name}`} action={start}>
      {fields.length === 0 && <p class="muted">It takes no inputs.</p>}
      {fields.map((field) => (
        <Field key={field.name} {...field} />
      ))}
    </Form>
  );
}
