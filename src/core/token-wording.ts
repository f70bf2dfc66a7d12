import { type Access, OWNER } from "./caller.ts";

interface TokenRights {
  user: string;
  scope: Access;
  tools?: readonly string[];
}

/** Says what a token opens, for the person who is making it. */
export function whatItOpens({ user, scope, tools }: TokenRights): string {
  const owner = user === OWNER;
  const whose = owner ? "the owner's" : `${user}'s`;
  const data = `${scope === "read" ? "read" : "read and change"} ${whose} private memories, sessions and cases`;
  const servers = `use ${scope === "read" ? "the read-only tools of " : ""}${owner ? "every server" : "the servers that their groups have"}`;
  const limit = tools ? `, but only through ${tools.join(", ")}` : "";
  const managed = owner ? "the whole hub" : `${whose} tokens, secrets and approvals`;
  return `Whoever holds it can ${data}, and ${servers}${limit}.${scope === "admin" ? ` They can also manage ${managed}.` : ""}`;
}
