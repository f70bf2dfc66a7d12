import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { go, href } from "../../state/route.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";

interface SaveProps {
  from: { from_session: string } | { from_sequence: string };
  look?: string;
}

export function SaveWorkflow({ from, look }: SaveProps): VNode | null {
  async function save(values: Values): Promise<string> {
    const request = { ...values, ...from, replaces: "nothing" };
    const { name, steps } = await call<{ name: string; steps: unknown[] }>("workflow_save", request);
    go(may("workflow_get") ? href("workflows", name) : href("workflows"));
    return `Saved, with ${counted(steps.length, "step")}.`;
  }
  if (!may("workflow_save")) return null;
  return (
    <DialogButton label="Save as workflow" look={look}>
      {(close) => (
        <Form submit="Save" draft={`new workflow ${Object.values(from)}`} action={save} onDone={close}>
          <Field label="Name" name="name" mono required hint="Letters, digits and _." />
          <Field label="What it does" name="description" hint="Your assistant finds it by this." />
        </Form>
      )}
    </DialogButton>
  );
}
