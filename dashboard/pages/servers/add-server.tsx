import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, type Failure, failureOf, fieldError } from "../../api/request.ts";
import { useDraft } from "../../state/drafts.ts";
import { go, href } from "../../state/route.ts";
import { Switch } from "../../ui/controls.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { EntryFields, entryOf } from "./entry-fields.tsx";

const WAYS = { paste: "Paste JSON", command: "Command", url: "URL", openapi: "OpenAPI" };
const EXAMPLE = `{
  "mcpServers": {
    "files": { "command": "npx", "args": ["-y", "…"] }
  }
}`;

interface Added {
  added: string[];
  secrets: string[];
  failed?: { name: string }[];
}

const namesOf = (names: string[]): string => new Intl.ListFormat("en-GB").format(names);

function summaryOf({ added, secrets, failed }: Added): string {
  const keys = secrets.length > 0 ? `, with ${counted(secrets.length, "key")} in the vault` : "";
  const silent = failed && (added.length === 1 ? "it" : namesOf(failed.map(({ name }) => name)));
  return `Added ${namesOf(added)}${keys}${silent ? `, but ${silent} did not answer` : ""}.`;
}

export function AddServer({ onDone }: { onDone(): void }): VNode {
  const [way, setWay] = useDraft<keyof typeof WAYS>("way to add a server", "paste");
  const [asked, setAsked] = useState<NonNullable<Failure["inputs"]>>([]);
  async function add(values: Values): Promise<string> {
    const entry = way === "paste" ? values.entry : JSON.stringify(entryOf(way, values));
    const inputs = Object.fromEntries(asked.map(({ id }) => [id, values[`input ${id}`]]));
    const result = await call<Added>("server_add", { name: values.name, entry, inputs }).catch((error) => {
      const { type, message, inputs: needed } = failureOf(error);
      if (needed) setAsked(needed);
      if (needed) throw fieldError(`input ${needed[0]?.id}`, "The entry asks for this.");
      throw way === "paste" && type === "validation" ? fieldError("entry", message) : error;
    });
    if (result.added.length === 1) go(href("servers", result.added[0]));
    return summaryOf(result);
  }
  return (
    <>
      <Switch label="How to give it" value={way} options={WAYS} onChange={setWay} />
      <Form key={way} draft="new server" submit="Add and start" action={add} onDone={onDone}>
        {way === "paste" ? (
          <>
            <Field
              label="Entry"
              name="entry"
              rows={8}
              mono
              required
              placeholder={EXAMPLE}
              hint="As the server's README gives it, for any client."
            />
            <Field label="Name" name="name" hint="Only if the entry has none." />
          </>
        ) : (
          <>
            <Field label="Name" name="name" required />
            <EntryFields kind={way} />
          </>
        )}
        {asked.map(({ id, description, secret }) => (
          <Field key={id} label={description ?? id} name={`input ${id}`} secret={secret} />
        ))}
        <small>A command runs with your rights. Keys go into the vault, and tools that write will ask you first.</small>
      </Form>
    </>
  );
}
