import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { KEEP_ALIVE } from "../../../src/core/network/through-proxies.ts";
import { parseExact, stringifyExact } from "../../../src/lib/json/exact-json.ts";
import { ApiError, type Failure, failureOf, fieldError, send } from "../../api/request.ts";
import { useDraft } from "../../state/drafts.ts";
import { Switch } from "../../ui/controls.tsx";
import { sentenceOf } from "../../ui/failure-text.ts";
import { Field, Form, type Values, valuesOf } from "../../ui/form.tsx";
import { objectTyped } from "../../ui/json-field.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { type Outcome, OutcomeView } from "./outcome.tsx";
import { argumentsOf, exampleArguments, fieldsOf, valuesFor } from "./schema-fields.ts";
import { Effect, projectHeader, type Tool } from "./tool-table.tsx";

const WAYS = { form: "Form", json: "JSON" };
/** The tool answered, with an error of its own. */
const TOOL_FAILED = 422;

interface Typed {
  way: keyof typeof WAYS;
  values: Values;
}

function argumentsIn({ inputSchema }: Tool, { way, values }: Typed): Record<string, unknown> {
  return way === "form" ? argumentsOf(inputSchema, values) : objectTyped("json", values.json);
}

/** The same arguments, given in the other way. */
function converted(tool: Tool, typed: Typed): Typed {
  const args = argumentsIn(tool, typed);
  const json = Object.keys(args).length > 0 ? stringifyExact(args, undefined, 2) : undefined;
  if (typed.way === "form") return { way: "json", values: { json } };
  const values = valuesFor(tool.inputSchema, args);
  if (!values) throw fieldError("json", "The form cannot hold all of this, so it stays JSON.");
  return { way: "form", values };
}

async function callTool({ name }: Tool, project: string | undefined, args: object): Promise<Outcome> {
  const init = { method: "POST", body: stringifyExact(args), headers: { ...KEEP_ALIVE, ...projectHeader(project) } };
  const response = await send(`api/tools/${encodeURIComponent(name)}`, init);
  const body: Outcome["body"] & { error?: Failure } = parseExact(await response.text());
  const failure: Failure | undefined = response.ok || response.status === TOOL_FAILED ? undefined : body.error;
  const report = JSON.parse(response.headers.get("Spine-Call") ?? "{}");
  return { at: new Date().toISOString(), ok: response.ok, failure, report, body };
}

export function TryTool({ tool, project }: { tool: Tool; project: string | undefined }): VNode {
  const key = JSON.stringify([tool.name, project]);
  // Unlike a form's own draft, these outlast a success, since the next try is often much the same.
  const [typed, setTyped] = useDraft<Typed>(`arguments ${key}`, { way: "form", values: {} });
  const [outcome, setOutcome] = useDraft<Outcome | undefined>(`outcome ${key}`, undefined);
  const [stuck, setStuck] = useState<Failure | undefined>(undefined);
  const { way, values } = typed;
  function change(to: Typed["way"]): void {
    try {
      if (to !== way) setTyped(converted(tool, typed));
      setStuck(undefined);
    } catch (error) {
      setStuck(failureOf(error));
    }
  }
  function remember({ target }: Event): void {
    const { form } = target as HTMLInputElement;
    if (form) setTyped({ way, values: valuesOf(form) });
    setStuck(undefined);
  }
  async function run(given: Values): Promise<void> {
    const got = await callTool(tool, project, argumentsIn(tool, { way, values: given }));
    if (got.failure?.type === "validation") throw new ApiError(got.failure);
    setOutcome(got);
  }
  const fields = fieldsOf(tool.inputSchema);
  const example = stringifyExact(tool.examples?.[0] ?? exampleArguments(tool.inputSchema), undefined, 2);
  return (
    <>
      <p class="prose">
        <Effect {...tool} /> {tool.description}
      </p>
      <div class="columns" onInput={remember}>
        <Card
          title="Arguments"
          actions={<Switch label="How to give them" value={way} options={WAYS} onChange={change} />}
        >
          {stuck && (
            <p class="callout warn" role="alert">
              {way === "form" && `${stuck.field}: `}
              {sentenceOf(stuck)}
            </p>
          )}
          <Form key={way} submit="Run" action={run} onAttempt={() => setOutcome(undefined)}>
            {way === "json" ? (
              <Field label="Arguments as JSON" name="json" rows={10} mono placeholder={example} initial={values.json} />
            ) : (
              fields.map((field) => <Field key={field.name} {...field} initial={values[field.name]} />)
            )}
            {way === "form" && fields.length === 0 && <p class="muted">It takes none.</p>}
          </Form>
        </Card>
        <Card title="Result">
          <div aria-live="polite" class="stack">
            {outcome ? (
              <OutcomeView {...outcome} />
            ) : (
              <Empty title="No result yet">This is a real call, under the same policy as any other.</Empty>
            )}
          </div>
        </Card>
      </div>
    </>
  );
}
