import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { Check, Form, valuesOf } from "../../ui/form.tsx";
import { Loaded } from "../../ui/status.tsx";
import type { Client } from "./client-list.ts";

export interface Change {
  changed: boolean;
  steps: { action: string; text: string }[];
  files: string[];
  backups: string[];
  version: string;
}

const STEPS: Record<string, [label: string, tone: string]> = {
  add: ["Add", "good"],
  wrap: ["Wrap", "good"],
  unwrap: ["Unwrap", "warn"],
  restore: ["Put back", "warn"],
  remove: ["Remove", "warn"],
  vault: ["Store", "good"],
  policy: ["Rule", "good"],
  keep: ["Leave", "plain"],
  fail: ["Cannot", "bad"],
};

export function Steps({ steps }: Pick<Change, "steps">): VNode {
  return (
    <ul class="steps">
      {steps.map(({ action, text }, index) => {
        const [label, tone] = STEPS[action] ?? ["Note", "plain"];
        return (
          <li key={index}>
            <span class={`tag ${tone}`}>{label}</span>
            <span>{text.split("`").map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part))}</span>
          </li>
        );
      })}
    </ul>
  );
}

interface ChangeClientProps {
  client: Client;
  connect: boolean;
  onDone(change: Change): void;
}

/** Shows what would be done to a client's files, and then does just that. */
export function ChangeClient({ client, connect, onDone }: ChangeClientProps): VNode {
  const [options, setOptions] = useState({ wrap: true, hooks: true });
  const tool = connect ? "client_connect" : "client_disconnect";
  const args = { client: client.id, ...(connect && options) };
  const preview = useTool<Change>(tool, { ...args, dry_run: true });
  function choose({ target }: Event): void {
    const { wrap, hooks } = valuesOf((target as HTMLInputElement).form as HTMLFormElement);
    setOptions({ wrap: Boolean(wrap) || client.servers.length === 0, hooks: Boolean(hooks) });
  }
  async function apply(): Promise<void> {
    if (preview.data) onDone(await call<Change>(tool, { ...args, version: preview.data.version }));
  }
  return (
    <div onInput={choose}>
      <Form submit={connect ? "Connect" : "Disconnect"} danger={!connect} action={apply} disabled={!preview.data}>
        {connect && client.servers.length > 0 && (
          <Check
            label="Wrap its servers"
            name="wrap"
            initial
            hint="They keep their names and tools. Spine restarts them when they fail, and keeps their keys."
          />
        )}
        {connect && client.hooks === false && (
          <Check
            label="Add hooks"
            name="hooks"
            initial
            hint="A new chat starts with where the work stood, and a prompt recalls what bears on it."
          />
        )}
        <h3>What will be done</h3>
        <Loaded from={preview}>
          {({ steps, files }) => (
            <>
              <Steps steps={steps} />
              <small>{files.length > 0 ? "A file is backed up before it changes." : "No file needs to change."}</small>
            </>
          )}
        </Loaded>
      </Form>
    </div>
  );
}
