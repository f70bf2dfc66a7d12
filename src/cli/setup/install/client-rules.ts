import type { Command } from "commander";
import type { Client, ClientContext, ListedServer, RuleSet } from "../../clients/client.ts";
import { same } from "../../clients/documents/config-drafts.ts";
import { restrictionsOn } from "../../clients/index.ts";
import { isTracked } from "../../clients/paths.ts";
import type { AddedRules } from "../plan/records.ts";
import type { SetupPlan } from "../plan/setup-plan.ts";

/** Spine's tools that recall, save, give context and search. None forgets, imports or calls another tool. */
export const EVERYDAY_TOOLS = [
  ...["memory_recall", "memory_get", "memory_persist", "context_get"],
  ...["session_resume", "tool_search", "result_read"],
];

/** The commands that show no secret and change nothing. Every other is for people, and so is any new one. */
const OPEN_COMMANDS = ["status", "tools", "doctor", "demo", "approvals", "grants list", "pins list", "config show"];

export function commandsForPeople(parent: Command, prefix = ""): string[] {
  return parent.commands.flatMap((command) => {
    const name = prefix + command.name();
    if (OPEN_COMMANDS.includes(name)) return [];
    return OPEN_COMMANDS.some((open) => open.startsWith(`${name} `))
      ? commandsForPeople(command, `${name} `)
      : [name, ...command.aliases().map((alias) => prefix + alias)];
  });
}

/** The rules for Spine's everyday tools, other than those that the user denies or wants to be asked about. */
export function allowRules(client: Client, own: ListedServer, place: ClientContext): RuleSet[] {
  const general = restrictionsOn(client, own, place).filter(({ project }) => project === undefined);
  const tools = EVERYDAY_TOOLS.filter((tool) => !general.some((rule) => rule.covers(tool)));
  return client.allow?.(own, tools, place) ?? [];
}

/** The part of a set that a client's file lacks. A key that is there is the user's, whatever it says. */
export function missingRules({ drafts }: ClientContext, set: RuleSet): RuleSet | undefined {
  const { file, path, rules } = set;
  const missing = Array.isArray(rules)
    ? rules.filter((rule) => !drafts.array(file, path).some((present) => same(present, rule)))
    : Object.fromEntries(Object.entries(rules).filter(([key]) => drafts.get(file, [...path, key]) === undefined));
  return Object.keys(missing).length > 0 ? { ...set, rules: missing } : undefined;
}

/** `what` names the rules, as in "Deny rules". `purpose` follows their file. */
export function addRules(plan: SetupPlan, client: Client, sets: RuleSet[], what: string, purpose: string): void {
  const { drafts } = plan;
  for (const set of sets.flatMap((one) => missingRules(plan.place, one) ?? [])) {
    const { file, path, rules } = set;
    if (isTracked(file)) {
      plan.say(client.title, "keep", `${what} are left out: ${file} is tracked by git.`);
      continue;
    }
    const depth = path.filter((_key, index) => drafts.get(file, path.slice(0, index + 1)) !== undefined).length;
    if (depth < path.length) drafts.set(file, path, rules);
    else if (Array.isArray(rules)) for (const rule of rules) drafts.append(file, path, rule);
    else for (const [key, rule] of Object.entries(rules)) drafts.set(file, [...path, key], rule);
    plan.record.guards.push({ client: client.id, ...set, depth });
    plan.say(client.title, "add", `${what} in ${file}, ${purpose}`);
  }
}

/** Takes out the rules that are still as Spine wrote them. */
export function removeRules({ drafts }: ClientContext, { file, path, rules, depth }: AddedRules): void {
  for (const [name, rule] of Object.entries(rules)) {
    const key = Array.isArray(rules) ? drafts.array(file, path).findIndex((present) => same(present, rule)) : name;
    if (same(drafts.get(file, [...path, key]), rule)) drafts.prune(file, [...path, key], depth);
  }
}
