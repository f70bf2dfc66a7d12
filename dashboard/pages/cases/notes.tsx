import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { Confirm } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { Card, Empty } from "../../ui/layout.tsx";
import { Time } from "../../ui/time.tsx";
import { call } from "./call.ts";
import { type Note, useCase } from "./context.ts";

function NoteForm({ id, text, version, onDone }: Partial<Note> & { onDone(): void }): VNode {
  const case_id = useCase().id;
  async function save({ note = "" }: Values, began: string | undefined): Promise<string> {
    if (note.trim() === "" || note === text) return "Nothing was changed.";
    await call("case_update", { case_id, note, note_id: id, version: began });
    return "The note is saved.";
  }
  return (
    <Form draft={`note ${case_id} ${id}`} version={version} submit="Save" action={save} onDone={onDone}>
      <Field label="Note" name="note" initial={text} rows={6} required hint="An export can leave your notes out." />
    </Form>
  );
}

export function RemoveNote({ id }: { id: string }): VNode {
  const case_id = useCase().id;
  const remove = (): Promise<string> =>
    call("case_update", { case_id, remove_note: id }).then(() => "The note is removed.");
  return (
    <Confirm label="Remove" what="the note" look="quiet" work={remove}>
      The note leaves the case and its timeline. The case's record of changes keeps its words.
    </Confirm>
  );
}

export function Notes(): VNode {
  const { notes } = useCase();
  const add = <DialogButton label="Add a note">{(close) => <NoteForm onDone={close} />}</DialogButton>;
  return (
    <Card title="Latest notes" actions={may("case_update") && add}>
      {notes.length === 0 && <Empty title="No notes yet" />}
      <ul class="entries whole">
        {notes.map(({ id, at, text, version }) => (
          <li key={id}>
            <div class="row muted">
              <Time at={at} />
              {may("case_update") && (
                <div class="row end">
                  <DialogButton label="Edit" title="Edit the note" look="quiet">
                    {(close) => <NoteForm id={id} text={text} version={version} onDone={close} />}
                  </DialogButton>
                  <RemoveNote id={id} />
                </div>
              )}
            </div>
            <p class="prose">{text}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
