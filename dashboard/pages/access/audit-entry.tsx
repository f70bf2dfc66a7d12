import type { VNode } from "preact";
import { inertLine } from "../../../src/lib/json/inert.ts";
import { me } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { clientName } from "../../ui/format.ts";
import { Facts } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";
import { type AuditEntry, sentenceOf } from "./audit-sentence.ts";

const through = ({ client, token }: AuditEntry): string =>
  inertLine(
    [client && clientName(client), token && token !== "browser" && `token ${token}`].filter(Boolean).join(", "),
  );

/** The line under an entry's sentence. */
export function gistOf(entry: AuditEntry): string {
  const { summary, error } = entry.details;
  const parts = [entry.id, through(entry), summary, error].filter((part) => typeof part === "string" && part !== "");
  return inertLine(parts.join(" · ").slice(0, 300));
}

/** An entry's id counts within one user's chain, so an address names both. */
export const addressOf = (user: string, id: string): string => `${user}/${id}`;

export function EntryDetails({ address }: { address: string }): VNode {
  const [user, id] = address.split("/");
  const found = useTool<{ entries: AuditEntry[] }>("audit_query", { user, id, limit: 1 });
  const show = (entry: AuditEntry): VNode => (
    <>
      <p>{sentenceOf(entry)}</p>
      <Facts
        of={[
          ["When", fullTime(entry.at)],
          ["Through", through(entry)],
          ["Type", <code key="type">{inertLine(entry.action)}</code>],
          ["Chain", entry.user],
          ["Server", entry.server],
        ]}
      />
      {Object.keys(entry.details).length > 0 && <Value of={entry.details} exact />}
      {entry.erased && <p class="muted">Its data has been erased.</p>}
      {entry.user !== me().user && <p class="muted">What is private to {entry.user} is left out.</p>}
    </>
  );
  return (
    <Loaded from={found}>
      {({ entries: [entry] }) => (entry ? show(entry) : <p>The chain of {user} has no such entry.</p>)}
    </Loaded>
  );
}
