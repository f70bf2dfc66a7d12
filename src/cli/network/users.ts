import { invitationLink } from "../../core/invitation-link.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import { counted, shellWord } from "../../lib/wording.ts";
import type { GroupView, Invitation, UserView } from "../../modules/security/index.ts";
import type { HubClient } from "../hub-client/hub-client.ts";
import { type JsonFlag, print, printJson, table, warn } from "../output.ts";
import { confirm } from "../questions.ts";
import { minute, runTool } from "./run-tool.ts";

/** The link alone goes to stdout, so that a script can send it on. */
async function showInvitation({ user, groups, code, link, expires_at }: Invitation, hub: HubClient): Promise<void> {
  print(link ?? invitationLink((await hub.address()) ?? "http://127.0.0.1:7464", code));
  const until = expires_at ? `, until ${minute(expires_at)} UTC` : "";
  warn(`Send this link to ${user} alone. It signs them in once${until}, and shows how to connect their client.`);
  if (groups.length > 0) warn(`Their groups: ${groups.join(", ")}.`);
  if (!link && "home" in hub.place)
    warn(
      "That address works only on this machine, while `spine serve` runs. Set serve.publicUrl in config.json to the one that others reach.",
    );
}

export interface InviteFlags {
  group?: string[];
  expires?: string;
}

export const addUser = (name: string, { group, expires }: InviteFlags): Promise<void> =>
  runTool("user_add", { name, groups: group, expires }, showInvitation);

export const inviteUser = (name: string, { expires }: InviteFlags): Promise<void> =>
  runTool("user_invite", { name, expires }, showInvitation);

export function listUsers({ json }: JsonFlag): Promise<void> {
  return runTool<{ users: UserView[] }>("user_list", {}, (result) => {
    if (json) return printJson(result);
    const rows = result.users.map(({ name, status, groups, claimed_groups, tokens, last_seen }) => ({
      ...{ name, status, groups, "by sign-on": claimed_groups, tokens, "last seen (utc)": minute(last_seen) },
    }));
    print(rows.length > 0 ? table(rows) : "Only the owner uses this hub. `spine user add NAME` invites a colleague.");
  });
}

export function disableUser(name: string): Promise<void> {
  return runTool<{ tokens_ended: number }>("user_disable", { name }, ({ tokens_ended }) =>
    print(
      `Disabled ${name}. ${counted(tokens_ended, "token")} ended, with their connections and runs. Their data stays.`,
    ),
  );
}

export function enableUser(name: string): Promise<void> {
  return runTool("user_enable", { name }, () =>
    print(`Enabled ${name}. Their old tokens stay ended: \`spine user invite ${shellWord(name)}\` gives a new link.`),
  );
}

export async function eraseUser(name: string, { yes }: { yes?: boolean }): Promise<void> {
  const question = `Erase ${name} for good, with their memories, sessions, cases, secrets and audit, and all that they shared with the team?`;
  if (!yes && !(await confirm(question, "--yes", false))) return warn("Nothing was changed.");
  return runTool("user_erase", { name }, () => print(`Erased ${name}.`));
}

export interface UsageFlags extends JsonFlag {
  by?: string[];
  range?: string;
}

export function showUsage(user: string | undefined, { json, ...flags }: UsageFlags): Promise<void> {
  return runTool<{ since: string; usage: JsonObject[] }>("usage_report", { user, ...flags }, (result) => {
    if (json) return printJson(result);
    print(result.usage.length > 0 ? table(result.usage) : `No calls since ${minute(result.since)} UTC.`);
  });
}

export interface GroupFlags {
  servers?: string[];
  tools?: string[];
}

export function setGroup(name: string, flags: GroupFlags): Promise<void> {
  return runTool<GroupView>("group_set", { name, ...flags }, ({ name, servers, tools }) =>
    print(`The group "${name}" has ${[...servers, ...tools].join(", ") || "no servers"}.`),
  );
}

export function listGroups({ json }: JsonFlag): Promise<void> {
  return runTool<{ groups: GroupView[] }>("group_list", {}, (result) => {
    if (json) return printJson(result);
    const rows = result.groups.map(({ warnings: _warnings, ...shown }) => shown);
    print(rows.length > 0 ? table(rows) : "There are no groups. `spine group set NAME --servers A,B` makes one.");
    for (const { name, warnings } of result.groups) for (const warning of warnings) warn(`${name}: ${warning}`);
  });
}

export function removeGroup(name: string): Promise<void> {
  return runTool<{ members: string[] }>("group_remove", { name }, ({ members }) =>
    print(`Removed the group "${name}", which had ${counted(members.length, "member")}.`),
  );
}

export async function regroup(change: "join" | "leave", group: string, users: string[]): Promise<void> {
  for (const name of users) {
    await runTool<{ groups: string[] }>("user_regroup", { name, [change]: [group] }, ({ groups }) =>
      print(`The groups of ${name}: ${groups.join(", ") || "none"}.`),
    );
  }
}
