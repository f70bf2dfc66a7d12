import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { parseExact, stringifyExact } from "../../../src/lib/json/exact-json.ts";
import { call, failureOf } from "../../api/request.ts";
import { useDraft } from "../../state/drafts.ts";
import { Switch } from "../../ui/controls.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { objectTyped } from "../../ui/json-field.ts";
import { Card } from "../../ui/layout.tsx";
import { confirmReplacing } from "../access/secret-details.tsx";
import type { ServerCheck } from "./check.tsx";
import { type Entry, EntryFields, entryOf, fieldValuesOf, kindOf } from "./entry-fields.tsx";
import type { Slot } from "./server-table.tsx";

/** The settings that differ, with null for each that is gone. */
function changesBetween(before: Entry, after: Entry): Entry {
  const differs = (key: string): boolean => stringifyExact(before[key] ?? null) !== stringifyExact(after[key] ?? null);
  const keys = Object.keys({ ...before, ...after }).filter(differs);
  return Object.fromEntries(keys.map((key) => [key, after[key] ?? null]));
}

interface ConnectionProps {
  slot: Slot;
  /** The entry as JSON. */
  text: string;
  version: string | undefined;
  onChecked(check: ServerCheck | undefined): void;
}

/** Edits a server's entry in place. */
export function Connection({ slot, text, version, onChecked }: ConnectionProps): VNode {
  const entry: Entry = parseExact(text);
  const key = JSON.stringify(slot);
  const [way, setWay] = useDraft<"form" | "json">(`way to edit ${key}`, "form");
  // A replaced key leaves the entry as it was, so the fields are drawn anew to take the key off the screen.
  const [saves, setSaves] = useState(0);
  const kind = kindOf(entry);
  const fields = way === "form" ? kind : undefined;
  async function save(values: Values, began: string | undefined): Promise<string> {
    const changes = fields
      ? changesBetween(entryOf(fields, fieldValuesOf(entry)), entryOf(fields, values))
      : changesBetween(entry, objectTyped("json", values.json));
    const update = (replace_secrets?: string[]): Promise<{ check?: ServerCheck }> =>
      call("server_update", { ...slot, changes, version: began, replace_secrets });
    const { check } = await update().catch(async (error) => {
      const { secrets } = failureOf(error);
      if (!secrets) throw error;
      for (const name of secrets) await confirmReplacing(name);
      return update(secrets);
    });
    onChecked(check);
    return "Saved.";
  }
  const ways = { form: "Form", json: "All settings" };
  return (
    <Card
      title="Connection"
      actions={kind && <Switch label="What to edit" value={way} options={ways} onChange={setWay} />}
    >
      <Form
        key={`${fields} ${saves}`}
        draft={`server ${fields} ${key}`}
        version={version}
        submit="Save and test"
        action={save}
        onDone={() => setSaves(saves + 1)}
        onAttempt={() => onChecked(undefined)}
      >
        {fields ? (
          <EntryFields kind={fields} initial={fieldValuesOf(entry)} />
        ) : (
          <Field label="Its entry in the config" name="json" rows={10} mono required initial={text} />
        )}
        <small>A key that you type here goes into the vault.</small>
      </Form>
    </Card>
  );
}
