import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { failureOf, fieldError } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { go, href, type Route } from "../../state/route.ts";
import { Search } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { Empty, Page } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { CASE_TYPES, caseNumber } from "./about.tsx";
import { call } from "./call.ts";
import { CasePage } from "./case.tsx";
import type { Case } from "./context.ts";

async function create({ parties, ...values }: Values): Promise<void> {
  const names = parties?.split("\n").filter((name) => name.trim() !== "");
  const conflict = "Another case has that number. Open that case, or give this one another number.";
  const { id } = await call<{ id: string }>("case_create", { ...values, parties: names }).catch((error) => {
    throw failureOf(error).type === "conflict" ? fieldError("case_id", conflict) : error;
  });
  go(href("cases", id));
}

function NewCase(): VNode {
  return (
    <Form draft="new case" submit="Create" action={create}>
      <Field label="Title" name="title" required />
      <Field label="Type" name="case_type" options={CASE_TYPES} />
      <Field label="Case number" name="case_id" hint="If it has one." />
      <Field label="Parties" name="parties" rows={2} hint="One name a line." />
      <Field label="Description" name="description" rows={2} />
    </Form>
  );
}

function Name({ id, title, scope }: Case): VNode {
  return (
    <>
      <a href={href("cases", id)}>{title}</a>
      {scope === "team" && <span class="tag">team</span>}
      <small>{caseNumber(id)}</small>
    </>
  );
}

function CaseList(): VNode {
  const [query, setQuery] = useState("");
  const { cursor: offset, buttons } = usePaging<number>(query);
  type Listed = { cases: Case[]; next_offset: number | null };
  const listed = useTool<Listed>("case_list", { query: query || undefined, offset }, { on: ["case."], keep: true });
  const actions = (
    <>
      <Search label="Find a case" onSearch={setQuery} />
      {may("case_create") && (
        <DialogButton label="New case" look="primary">
          {() => <NewCase />}
        </DialogButton>
      )}
    </>
  );
  return (
    <Page title="Cases" about="Documents kept byte for byte, with a record that can be verified." actions={actions}>
      <section class="card">
        <Loaded from={listed}>
          {({ cases, next_offset }) => (
            <>
              <Table
                rows={cases}
                keyOf={({ id }) => id}
                empty={
                  query ? (
                    <Empty title="No case fits" />
                  ) : (
                    <Empty title="No cases yet">Make one, then add its files.</Empty>
                  )
                }
                columns={[
                  { name: "Case", as: "main", cell: (one) => <Name {...one} /> },
                  { name: "Type", as: "extra muted", cell: ({ case_type }) => case_type },
                  { name: "Status", cell: ({ status }) => <Status of={status} /> },
                  { name: "Changed", as: "number muted spare", cell: ({ updated_at }) => <Time at={updated_at} /> },
                ]}
              />
              {buttons(next_offset)}
            </>
          )}
        </Loaded>
      </section>
    </Page>
  );
}

export function Cases({ id }: Route): VNode {
  return id === undefined ? <CaseList /> : <CasePage id={id} />;
}
