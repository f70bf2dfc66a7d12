import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may, me } from "../../api/account.ts";
import { callAndWait } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { type Route, setQuery, usePanel } from "../../state/route.ts";
import { ActionButton, Filter, Search } from "../../ui/controls.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { number } from "../../ui/format.ts";
import { Card, Empty, Page } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { dayEnd, dayStart, Time } from "../../ui/time.tsx";
import { userChoices, useUsers } from "../users/user-names.ts";
import { addressOf, EntryDetails, gistOf } from "./audit-entry.tsx";
import { type AuditEntry, sentenceOf } from "./audit-sentence.ts";

const TOPICS = {
  "": "All topics",
  approval: "Approvals",
  credential: "Secrets",
  token: "Access tokens",
  user: "Users",
  group: "Groups",
  policy: "Refusals",
  spine: "Errors",
};
const FRESHNESS = { on: Object.keys(TOPICS).filter(Boolean).concat("config"), everyMs: 15_000, keep: true };

interface Verdict {
  user?: string;
  ok: boolean;
  entries: number;
  first_bad: string | null;
  problem?: string;
  chains?: Verdict[];
}

function Verdicts({ of, open }: { of: Verdict; open(address: string): void }): VNode {
  const chains = of.chains ?? [of];
  if (of.ok) {
    const intact = chains.length > 1 ? `The chains of all ${chains.length} users are intact.` : "The chain is intact.";
    return (
      <p class="callout good" role="status">
        {intact} Entries checked: {number(chains.reduce((sum, { entries }) => sum + entries, 0))}.
      </p>
    );
  }
  const broken = ({ user = me().user, first_bad, problem }: Verdict): VNode => (
    <p key={user} class="callout bad" role="alert">
      The chain of {user} is broken. {problem}{" "}
      {first_bad && (
        <button type="button" class="link" onClick={() => open(addressOf(user, first_bad))}>
          Show {first_bad}
        </button>
      )}
    </p>
  );
  return <>{chains.filter(({ ok }) => !ok).map(broken)}</>;
}

export function Audit({ query }: Route): VNode {
  const { about, user, q: search, day: given } = Object.fromEntries(query);
  const day = given && !Number.isNaN(Date.parse(`${given}T00:00`)) ? given : undefined;
  const filter = {
    action: about && `${about}.*`,
    user,
    search,
    since: day && dayStart(day),
    until: day && dayEnd(day),
  };
  const { cursor: before, buttons } = usePaging<number>(JSON.stringify(filter));
  const found = useTool<{ entries: AuditEntry[]; next_before: number | null }>(
    "audit_query",
    { ...filter, before },
    FRESHNESS,
  );
  const users = useUsers();
  const panel = usePanel("entry");
  const [verdict, setVerdict] = useState<Verdict | undefined>(undefined);
  async function verify(): Promise<void> {
    setVerdict(undefined);
    setVerdict(await callAndWait<Verdict>("chronicle_verify", {}));
  }
  const what = (entry: AuditEntry): VNode => (
    <>
      <button type="button" class="link" onClick={() => panel.open(addressOf(entry.user, entry.id))}>
        {sentenceOf(entry)}
      </button>
      <small>{gistOf(entry)}</small>
    </>
  );
  const filters = (
    <>
      <Search label="Search the audit" query={search ?? ""} onSearch={(q) => setQuery({ q })} />
      {users.length > 0 && <Filter label="Whose entries" name="user" of={userChoices(users)} />}
      <Filter label="Topic" name="about" of={TOPICS} />
      <input
        type="date"
        aria-label="Day"
        value={day ?? ""}
        onChange={({ currentTarget }) => setQuery({ day: currentTarget.value })}
      />
    </>
  );
  const label = users.length > 0 ? "Verify every chain" : "Verify the chain";
  return (
    <Page
      title="Audit"
      about="Who did what to what. Each entry is chained to the last by its hash, so tampering shows."
      actions={may("chronicle_verify") && <ActionButton label={label} work={verify} />}
    >
      {verdict && <Verdicts of={verdict} open={panel.open} />}
      <Card title="Entries" actions={filters}>
        <Loaded from={found}>
          {({ entries, next_before }) => (
            <>
              <Table
                rows={entries}
                keyOf={(entry) => addressOf(entry.user, entry.id)}
                empty={<Empty title={Object.values(filter).some(Boolean) ? "No entry matches" : "No entries"} />}
                columns={[
                  { name: "What", as: "main", cell: what },
                  { name: "When", as: "number muted", cell: ({ at }) => <Time at={at} exact /> },
                ]}
              />
              {buttons(next_before)}
            </>
          )}
        </Loaded>
      </Card>
      {panel.value && (
        <Dialog side title={`Entry ${panel.value.split("/")[1] ?? ""}`} onClose={panel.close}>
          <EntryDetails address={panel.value} />
        </Dialog>
      )}
    </Page>
  );
}
