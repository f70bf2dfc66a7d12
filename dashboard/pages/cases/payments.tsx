import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { ActionButton, Confirm, Tick } from "../../ui/controls.tsx";
import { Choice, Field, type Values, valuesOf } from "../../ui/form.tsx";
import { counted, number } from "../../ui/format.ts";
import { Card, Empty, Facts } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { call } from "./call.ts";
import { LIVE, mayReadStatements, useCase } from "./context.ts";
import { type Import, ReadingOptions } from "./statements.tsx";

const PAYEES_OFFERED = 500;

interface Total {
  currency: string | null;
  account?: string;
  count: number;
  in: string;
  out: string;
}

interface Payment {
  id: string;
  date: string;
  amount: string;
  currency: string | null;
  payee: string;
  description: string;
  linked: boolean;
}

interface Found {
  transactions: Payment[];
  count: number;
  totals: Total[];
  groups?: (Total & { key: string | null })[];
  next_offset: number | null;
}

/** The decimal is formatted as text, so no digit is lost. */
function money(amount: string, currency: string | null): string {
  const minimumFractionDigits = amount.split(".")[1]?.length ?? 0;
  const sum = new Intl.NumberFormat(undefined, { minimumFractionDigits }).format(amount as `${number}`);
  return currency ? `${sum} ${currency}` : sum;
}

function inWords(totals: Total[]): string {
  const each = totals.map(({ count, currency, account, in: received, out }) => {
    const from = account && totals.length > 1 ? ` in ${account}` : "";
    return `${counted(count, "payment")}${from}: ${money(out.replace("-", ""), currency)} paid, ${money(received, currency)} received`;
  });
  return each.join("; ") || "None";
}

export async function changeLinks(case_id: string, change: "link" | "unlink", choice: object): Promise<string> {
  type Changed = { changed: number; count: number };
  const { changed, count } = await call<Changed>("case_payments", { case_id, [change]: choice });
  return `${change === "link" ? "Linked" : "Unlinked"} ${counted(changed, "payment")}. The case now has ${number(count)}.`;
}

function Filters({ onChange }: { onChange(filter: Values): void }): VNode {
  const args = { case_id: useCase().id, group_by: "payee", limit: PAYEES_OFFERED };
  const groups = useTool<Found>("finance_query", args, LIVE).data?.groups ?? [];
  const payees = [...new Set(groups.flatMap(({ key }) => key || []))].sort((a, b) => a.localeCompare(b));
  return (
    <form
      class="fields"
      aria-label="Filter the payments"
      onInput={({ currentTarget }) => onChange(valuesOf(currentTarget))}
      onSubmit={(event) => event.preventDefault()}
    >
      <Field label="Payee" name="payee" options={["", ...payees]} labels={{ "": "Everyone" }} />
      <Field label="With the words" name="text" />
      <Choice label="Direction" name="direction" of={{ "": "In and out", out: "Paid", in: "Received" }} />
      <Field label="From" name="since" type="date" />
      <Field label="Until" name="until" type="date" />
      <Choice label="Show" name="linked" of={{ "": "All", yes: "Linked", no: "Not linked" }} />
    </form>
  );
}

function Imports(): VNode {
  const { data } = useTool<{ imports: Import[] }>("finance_imports", { case_id: useCase().id }, LIVE);
  return (
    <ul class="entries">
      {data?.imports.map(({ id, source, account, from, to, evidence_id }) => (
        <li key={id + account}>
          <div class="row spread">
            <small>
              {source}
              {from && `, ${from} to ${to}`}
            </small>
            {evidence_id && mayReadStatements() && (
              <ReadingOptions label="Correct the reading" file={{ id: evidence_id, filename: source }} />
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Payments(): VNode {
  const { id: case_id } = useCase();
  const [{ linked, text, ...others }, setFilter] = useState<Values>({});
  const filter = { ...others, ...(text?.trim() && { text }) };
  const { cursor: offset, buttons } = usePaging<number>(JSON.stringify([filter, linked]), "payments");
  const args = { case_id, ...filter, linked: linked && linked === "yes", offset, limit: 15 };
  const found = useTool<Found>("finance_query", args, LIVE);
  const ofCase = useTool<Found>("finance_query", { case_id, linked: true, limit: 0 }, LIVE).data;
  const isFiltered = Object.keys(filter).length > 0;
  const changeAll = (change: "link" | "unlink") => () =>
    changeLinks(case_id, change, isFiltered ? filter : { all: true });
  const mayLink = may("case_payments");
  return (
    <Card title="Payments">
      <div class="stack">
        <p class="muted">Only the payments that you link go into the timeline and the export.</p>
        <Filters onChange={setFilter} />
        <Facts
          of={[
            ["Shown", found.data && inWords(found.data.totals)],
            ["Linked to the case", ofCase && inWords(ofCase.totals)],
          ]}
        />
        {mayLink && Boolean(found.data?.count) && (
          <div class="row">
            {linked !== "yes" &&
              (isFiltered ? (
                <ActionButton label="Link these" look="primary" work={changeAll("link")} />
              ) : (
                <Confirm label="Link all" what="payments" work={changeAll("link")}>
                  Every payment in the statements would go into the export, private ones too. To link only some, choose
                  a payee first, or tick them one by one.
                </Confirm>
              ))}
            {linked !== "no" && (
              <Confirm label={isFiltered ? "Unlink these" : "Unlink all"} what="payments" work={changeAll("unlink")}>
                They leave the timeline and the export. They stay in this list, and you can link them again.
              </Confirm>
            )}
          </div>
        )}
      </div>
      <Loaded from={found}>
        {({ transactions, next_offset }) => (
          <>
            <Table
              rows={transactions}
              keyOf={({ id }) => id}
              empty={<Empty title="No payment fits" />}
              columns={[
                {
                  name: "Linked",
                  cell: ({ id, date, payee, amount, linked: isLinked }) => (
                    <Tick
                      label={`Link ${date}, ${payee}, ${amount}`}
                      checked={isLinked}
                      work={mayLink && ((on) => changeLinks(case_id, on ? "link" : "unlink", { ids: [id] }))}
                    />
                  ),
                },
                {
                  name: "Payment",
                  as: "main",
                  cell: ({ date, payee, description }) => (
                    <>
                      {payee}
                      <small title={description}>
                        {date} {description !== payee && description}
                      </small>
                    </>
                  ),
                },
                { name: "Amount", as: "number", cell: ({ amount, currency }) => money(amount, currency) },
              ]}
            />
            {buttons(next_offset, ["Earlier", "Later"])}
          </>
        )}
      </Loaded>
      {may("finance_imports") && <Imports />}
    </Card>
  );
}
