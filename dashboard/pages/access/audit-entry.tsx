import type { VNode } from "preact";
import { inertLine } from "../../../src/lib/json/inert.ts";
import { me } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { clientName } from "../../ui/format.ts";
import { Facts } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";

export interface AuditEntry {
  id: string;
  /** Whose chain it is in. */
  user: string;
  at: string;
  actor: string | null;
  client?: string;
  token?: string;
  action: string;
  target?: string;
  server?: string;
  details: Record<string, unknown>;
  erased?: true;
}

/** What the actor did to the target. An action that is not here is shown by its own name. */
const VERBS: Record<string, string> = {
  "approval.denied": "denied",
  "approval.expired": "dropped an unanswered request for",
  "approval.granted": "allowed",
  "approval.requested": "asked to use",
  "approval.used": "used an approval of",
  "config.changed": "changed the config",
  "credential.removed": "erased the secret",
  "credential.revealed": "looked at the secret",
  "credential.stored": "stored the secret",
  "grant.revoked": "ended a grant of",
  "group.changed": "changed the group",
  "group.created": "made the group",
  "group.removed": "removed the group",
  "login.created": "signed in to",
  "login.removed": "signed out of",
  note: "logged a private note",
  "policy.denied": "was refused by policy:",
  "spine.error": "had an error in",
  "token.created": "made the token",
  "token.revoked": "revoked the token",
  "user.added": "added",
  "user.disabled": "disabled",
  "user.enabled": "enabled",
  "user.erased": "erased",
};

/** The deeds that are clearer in words of their own. */
function deedOf({ action, target, user, details }: AuditEntry): string | undefined {
  if (action === "token.created" && details.kind === "browser") return "signed in";
  if (action === "token.created" && details.kind === "invitation") return `invited ${user}`;
  if (action !== "user.regrouped") return undefined;
  const moves = [
    [`put ${target} in`, details.joined],
    [`took ${target} out of`, details.left],
  ];
  return moves
    .flatMap(([verb, groups]) => (Array.isArray(groups) && groups.length > 0 ? `${verb} ${groups.join(", ")}` : []))
    .join(" and ");
}

export function sentenceOf(entry: AuditEntry): string {
  const { actor, action, target, user } = entry;
  const deed = deedOf(entry);
  if (deed) return inertLine(`${actor ?? "Someone"} ${deed}`);
  const verb = Object.hasOwn(VERBS, action) ? VERBS[action] : `· ${action}`;
  const whose = actor !== user && actor !== "Spine" && target !== user && `for ${user}`;
  return inertLine([actor ?? "Someone", verb, target, whose].filter(Boolean).join(" "));
}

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
