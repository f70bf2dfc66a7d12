import { matchesAny } from "../lib/glob.ts";
import type { Caller } from "./caller.ts";
import type { ServerEntry } from "./config/schema.ts";
import { SpineError } from "./errors.ts";
import { hasTool, hasWholeServer } from "./group-access.ts";
import { isReadOnly, namesOf, type Tool } from "./tool/tool.ts";

/** Why this caller may not use the tool, or `undefined` when it may. */
function refusal(caller: Caller, tool: Tool): string | undefined {
  if (tool.admin && !(caller.person && (caller.access === "admin" || tool.forMembers)))
    return `is for people, at the command line${tool.forMembers ? ", in the dashboard" : ""} or with an admin token`;
  // The calls that it makes are checked one by one.
  if (tool.indirect) return undefined;
  if (caller.access === "read" && !isReadOnly(tool)) return "is not read-only, and this token may only read";
  const { tools } = caller;
  if (tools && !namesOf(tool).some((name) => matchesAny(tools, name))) return "is not among this token's tools";
  if (!hasTool(caller, tool)) return "is not among the tools of your groups. The hub's owner can add it";
  return undefined;
}

export function mayUse(caller: Caller, tool: Tool): boolean {
  return refusal(caller, tool) === undefined;
}

/** Whether a caller may act on a server as a whole, which one limited to some of its tools may not. */
export function mayUseServer(caller: Caller, server: string): boolean {
  return hasWholeServer(caller, server) && (!caller.tools || matchesAny(caller.tools, `${server}__*`));
}

/** Whose instance, listing and pins of a server a caller gets. A shared server's are nobody's. */
export function tenantOf({ shared }: ServerEntry, { user }: Caller): string {
  return shared ? "" : user;
}

export function requireAccess(caller: Caller, tool: Tool): void {
  const reason = refusal(caller, tool);
  if (reason) throw new SpineError("denied", `${tool.name} ${reason}.`);
}

/** Whether a person made this call, typed the command that led to it, or wrote the trigger that did. */
export function isByPerson({ person, typed, triggered }: Caller): boolean {
  return person || typed !== undefined || triggered === true;
}

/** Whether a call would reach a wrapped server without the client that wraps it having applied its rules. */
export function bypassesClient(caller: Caller, { upstream }: Tool): boolean {
  return upstream?.wrapped === true && !caller.server && !isByPerson(caller);
}
