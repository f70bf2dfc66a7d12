import { inertLine } from "../../../src/lib/json/inert.ts";
import { words } from "../../ui/format.ts";

export interface AuditEntry {
  id: string;
  /** Whose chain it is in. */
  user: string;
  at: string;
  actor: string | null;
  client?: string;
  token?: string;
  action: string;
  logged?: true;
  target?: string;
  server?: string;
  details: Record<string, unknown>;
  erased?: true;
}

/** An id that Spine made up means nothing to a person. The entry's details have it. */
const MADE_UP = /^[a-z]+_[a-z0-9]{21}$/;

/** What the actor did to the target. An action that is not here is shown by the words of its name. */
const VERBS: Record<string, string> = {
  "approval.denied": "denied",
  "approval.expired": "dropped an unanswered request for",
  "approval.granted": "allowed",
  "approval.refused": "asked again, with other arguments, to use",
  "approval.requested": "asked to use",
  "approval.used": "used an approval of",
  "approval.withdrawn": "withdrew a request for",
  "case.created": "opened the case",
  "case.erased": "erased the case",
  "case.exported": "exported the case",
  "case.noted": "wrote a note in the case",
  "case.updated": "changed the case",
  "config.changed": "changed the config",
  "credential.leased": "borrowed the secret",
  "credential.provisioned": "had an issuer make the secret",
  "credential.refused": "was refused the secret",
  "credential.removed": "erased the secret",
  "credential.revealed": "looked at the secret",
  "credential.revoked": "revoked the secret",
  "credential.stored": "stored the secret",
  "credential.used": "used the secret",
  "evidence.annotated": "annotated evidence",
  "evidence.erased": "erased evidence",
  "evidence.ingested": "added evidence",
  "evidence.text_read": "had the text read from evidence",
  "grant.revoked": "ended a grant of",
  "group.changed": "changed the group",
  "group.created": "made the group",
  "group.removed": "removed the group",
  "hub.restored": "restored the hub from an export",
  "login.created": "signed in to",
  "login.ended": "lost the sign-in to",
  "login.removed": "signed out of",
  "pin.approved": "accepted the changed tools of",
  "pin.changed": "noticed changed tools on",
  "policy.denied": "was refused by policy:",
  "secret.exported": "exported the secrets",
  "spine.error": "had an error in",
  "token.created": "made the token",
  "token.revoked": "revoked the token",
  "user.added": "added",
  "user.disabled": "disabled",
  "user.enabled": "enabled",
  "user.erased": "erased",
  "user.linked": "linked single sign-on to",
};

const SERVER_VERBS: Record<string, string> = {
  sandbox_removed: "turned off the sandbox of",
  sandbox_set: "set the sandbox of",
  server_disabled: "disabled the server",
  server_edited: "edited the server",
  server_enabled: "enabled the server",
  server_removed: "removed the server",
  servers_added: "added the server",
};

function configDeedOf({ change, server, servers, tool, on, action }: AuditEntry["details"]): string | undefined {
  if (change === "tool_set") return `set the tool ${tool} of ${server} to ${action ?? (on ? "on" : "off")}`;
  const verb = SERVER_VERBS[String(change)];
  return verb && `${verb} ${[servers ?? server].flat().join(", ")}`;
}

/** The deeds that are clearer in words of their own. */
function deedOf({ action, logged, target, user, details }: AuditEntry): string | undefined {
  // Its type is the caller's choice, and must not pass for something that Spine saw happen.
  if (logged)
    return action === "note" && !target
      ? "logged a note"
      : `logged the note “${action}”${target ? ` about ${target}` : ""}`;
  if (action === "config.changed") return configDeedOf(details);
  if (action === "client.connected") return `connected ${details.client ?? "a client"}`;
  if (action === "client.disconnected") return `disconnected ${details.client ?? "a client"}`;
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
  const { actor, action, target = "", user } = entry;
  const deed = deedOf(entry);
  if (deed) return inertLine(`${actor ?? "Someone"} ${deed}`);
  const verb = VERBS[action] ?? `· ${words(action).replaceAll(".", " ")}`;
  const whose = actor !== user && actor !== "Spine" && target !== user && `for ${user}`;
  return inertLine([actor ?? "Someone", verb, !MADE_UP.test(target) && target, whose].filter(Boolean).join(" "));
}
