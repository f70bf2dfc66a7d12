import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { go, href } from "../../state/route.ts";
import { ActionButton, Confirm } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Choice, Field, Form, type Values } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { Card, Facts } from "../../ui/layout.tsx";
import { Status } from "../../ui/status.tsx";
import { call } from "./call.ts";
import { type Party, useCase } from "./context.ts";
import { ABOUT_PAYMENTS, eraseWithPayments } from "./statements.tsx";

export const CASE_TYPES = ["general", "eviction", "litigation", "resolution"];

const DATE_ORDERS: Record<string, string> = {
  unknown: "Not set",
  dmy: "Day first: 03/04 is 3 April",
  mdy: "Month first: 03/04 is March 4",
};

/** Returns the number that a person gave the case. One that Spine made up means nothing to them. */
export const caseNumber = (id: string): string | undefined => (/(^|\/)case_[a-z0-9]{21}$/.test(id) ? undefined : id);

async function update(case_id: string, change: object): Promise<string> {
  const { changed } = await call<{ changed: string[] }>("case_update", { case_id, ...change });
  return changed.length > 0 ? "The case is saved." : "Nothing was changed.";
}

function EditCase({ onDone }: { onDone(): void }): VNode {
  const { id, title, case_type, status, description, date_order, version } = useCase();
  return (
    <Form
      submit="Save"
      draft={`case ${id}`}
      version={version}
      action={(values, began) => update(id, { description: "", ...values, version: began })}
      onDone={onDone}
    >
      <Field label="Title" name="title" initial={title} required />
      <div class="fields">
        <Field label="Type" name="case_type" initial={case_type} options={CASE_TYPES} />
        <Field label="Status" name="status" initial={status} options={["open", "pending", "closed", "archived"]} />
      </div>
      <Choice
        label="Date order"
        name="date_order"
        initial={date_order}
        of={DATE_ORDERS}
        hint="For dates in a document that does not show its own order."
      />
      <Field label="Description" name="description" initial={description} rows={4} />
    </Form>
  );
}

const listOf = (parties: Party[]): string =>
  parties.map(({ name, role }) => (role ? `${name} (${role})` : name)).join(", ");

type Row = Party & { row: string };

const blank = (): Row => ({ name: "", row: String(Math.random()) });

function EditParties({ onDone }: { onDone(): void }): VNode {
  const { id, parties, version } = useCase();
  const stored = useMemo(() => (parties.length > 0 ? parties : [{}]).map((one) => ({ ...blank(), ...one })), [version]);
  // The rows follow the hub's until the first edit, as the fields of any form do.
  const [edited, setEdited] = useState<Row[]>();
  const rows = edited ?? stored;
  /** The form notices an edit by its input event, which a button does not send. */
  function setRows({ currentTarget }: Event, next: Row[]): void {
    currentTarget?.dispatchEvent(new Event("input", { bubbles: true }));
    setEdited(next);
  }
  function save(values: Values, began: string | undefined): Promise<string> {
    const typed = rows.flatMap((party) => {
      const [name, role] = ["name", "role"].map((field) => values[field + party.row]?.trim() || undefined);
      // Under another name it is no longer the identity that it was linked to.
      return name ? { name, role, id: name === party.name ? party.id : undefined } : [];
    });
    return update(id, { parties: typed, version: began });
  }
  return (
    <Form submit="Save" version={version} action={save} onDone={onDone} onDiscard={() => setEdited(undefined)}>
      {rows.map(({ row, name, role }, at) => (
        <fieldset key={row} class="party" aria-label={`Party ${at + 1}`} onInput={() => setEdited(rows)}>
          <Field label="Name" name={`name${row}`} initial={name} />
          <Field label="Role" name={`role${row}`} initial={role} placeholder="such as tenant" />
          <button type="button" onClick={(event) => setRows(event, rows.toSpliced(at, 1))}>
            Remove
          </button>
        </fieldset>
      ))}
      <div>
        <button type="button" onClick={(event) => setRows(event, [...rows, blank()])}>
          Add a party
        </button>
      </div>
    </Form>
  );
}

function Actions(): VNode {
  const { id, title, status, counts } = useCase();
  const isOver = status === "closed" || status === "archived";
  async function closeOrReopen(): Promise<string> {
    await update(id, { status: isOver ? "open" : "closed" });
    return isOver ? "The case is open again." : "The case is closed. Everything in it is kept.";
  }
  async function erase(): Promise<string> {
    type Erased = { erased: { evidence: number }; ids?: never };
    const { erased } = await eraseWithPayments(id, () => call<Erased>("case_erase", { case_id: id }));
    go(href("cases"));
    return `The case is deleted, with ${counted(erased.evidence, "file")}.`;
  }
  return (
    <>
      {may("case_update") && (
        <>
          <DialogButton label="Edit" title="Edit the case">
            {(close) => <EditCase onDone={close} />}
          </DialogButton>
          <DialogButton label="Parties">{(close) => <EditParties onDone={close} />}</DialogButton>
          <ActionButton label={isOver ? "Reopen case" : "Close case"} work={closeOrReopen} />
        </>
      )}
      {may("case_erase") && (
        <Confirm label="Delete" what={title} work={erase}>
          This erases the case for good, with its {counted(counts.evidence, "file")}, its timeline and its notes.{" "}
          {ABOUT_PAYMENTS} To keep a copy, export it first.
        </Confirm>
      )}
    </>
  );
}

export function About(): VNode {
  const { id, case_type, status, description, date_order, parties, counts } = useCase();
  const unread = counts.unread > 0 ? `, ${counts.unread} not fully read` : "";
  return (
    <Card title="About" actions={<Actions />}>
      <Facts
        of={[
          ["Status", <Status key="status" of={status} />],
          ["Case number", caseNumber(id)],
          ["Type", case_type],
          ["Parties", listOf(parties)],
          ["Date order", DATE_ORDERS[date_order]],
          ["Evidence", counted(counts.evidence, "file") + unread],
          ["Linked payments", counts.payments || undefined],
        ]}
      />
      {description && <p class="prose muted">{description}</p>}
    </Card>
  );
}
