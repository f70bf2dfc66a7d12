// Says in a person's words who asks for something, and how far an answer reaches.

import type { Database } from "../../../core/host/database.ts";
import { findToken } from "../tokens/token.ts";
import type { ConsentContext } from "./request.ts";

/** The name of the token that a request came with. A client on the hub's own machine has none. */
export function tokenNameOf(db: Database, holder: string | null): string | null {
  const id = holder?.match(/^token:(.+)/)?.[1];
  return (id && findToken(db, "id", id)?.name) ?? null;
}

function reachOf(subject: string): string {
  if (subject.startsWith("tool:")) return "Every call of this tool, with any arguments";
  if (subject.startsWith("workflow:")) return "Every call of this tool by this workflow, until its steps are edited";
  if (subject.startsWith("path:")) return "Every reading of this path and of what is in it, by any tool";
  if (subject.startsWith("conversations:")) return "Every reading of those chats";
  if (subject.startsWith("credential:")) return "Every such use of this secret, until its value changes";
  return "Every request like this one";
}

/** What a grant lets through without asking. It must agree with `GrantStore.covers`. */
export function coverageOf(
  { subject, project }: Pick<ConsentContext, "subject" | "project">,
  scope: "session" | "always",
): string {
  if (scope === "session") return `${reachOf(subject)}, from this client in this session, for a day at most.`;
  const where = project ? "in this project" : "outside a project";
  return `${reachOf(subject)}, from any of this user's clients and access tokens ${where}, until it is revoked.`;
}
