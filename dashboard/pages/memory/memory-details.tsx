import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { Code } from "../../ui/code.tsx";
import { Confirm } from "../../ui/controls.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { type Scopes, scopeLabel } from "./scopes.ts";

export const KINDS = ["note", "fact", "decision", "preference", "interaction"];

export interface Remembered {
  id: string;
  content: string;
  kind: string;
  at: string;
  scope: string;
  summary_of?: string;
}

interface Whole extends Remembered {
  key?: string;
  author?: string;
  saved_by?: string;
  tags: string[];
  entities: string[];
  saved_at: string;
}

function Edit({ memory, draft, onDone }: { memory: Whole; draft: string; onDone(): void }): VNode {
  async function save({ tags = "", ...values }: Values, id: string | undefined): Promise<string> {
    const { changed } = await call<{ changed: boolean }>("memory_edit", { ...values, tags, id });
    return changed ? "Saved as a new version." : "Nothing was changed.";
  }
  return (
    <Form submit="Save" draft={draft} version={memory.id} action={save} onDone={onDone}>
      <Field label="Content" name="content" rows={8} initial={memory.content} required />
      <Field label="Kind" name="kind" options={KINDS} initial={memory.kind} />
      <Field label="Tags" name="tags" initial={memory.tags.join(", ")} hint="With commas between them." />
    </Form>
  );
}

function Versions({ versions }: { versions: Whole[] }): VNode {
  return (
    <>
      {versions.toReversed().map(({ id, saved_at, content }, index) => (
        <div key={id} class="stack">
          <h3>
            {index === 0 ? "Current version" : "Earlier version"}, of {fullTime(saved_at)}
          </h3>
          <Code value={content} />
        </div>
      ))}
    </>
  );
}

export function MemoryDetails({ id, known, onDone }: { id: string; known: Scopes; onDone(): void }): VNode {
  const loading = useTool<Whole & { versions: Whole[] }>("memory_get", { id }, { on: ["memory."] });
  async function forget(): Promise<string> {
    await call("memory_forget", { id });
    onDone();
    return "Forgotten.";
  }
  return (
    <Loaded from={loading}>
      {({ versions, ...named }) => {
        const memory = versions.at(-1) ?? named;
        const editable = may("memory_edit") && !memory.summary_of;
        return (
          <>
            <Facts
              of={[
                ["Scope", scopeLabel(memory.scope, known)],
                ["Saved", fullTime(memory.saved_at)],
                ["Saved by", memory.saved_by],
                ["Key", memory.key],
                ["Author", memory.author],
                ["About", memory.entities.join(", ")],
              ]}
            />
            {editable && <Edit memory={memory} draft={`memory ${versions[0]?.id}`} onDone={onDone} />}
            {versions.length > 1 ? <Versions versions={versions} /> : !editable && <Code value={memory.content} />}
            {may("memory_forget") && (
              <div>
                <Confirm label="Forget" what="this memory" work={forget}>
                  It is erased for good, with all its versions.
                </Confirm>
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
