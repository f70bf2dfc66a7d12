import type { Caller } from "../../../core/caller.ts";
import { valueAt } from "../../../core/config/format.ts";
import { jsonc } from "../../../core/config/jsonc-format.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { projectKeys } from "../../../core/config/projects.ts";
import type { Config } from "../../../core/config/schema.ts";
import { SpineError } from "../../../core/errors.ts";
import { requireOwner } from "../../../core/oversight.ts";
import { namesOf, needsPerson, type Tool } from "../../../core/tool/tool.ts";
import { fitsTool, isSwitchedOn, type ToolName } from "../../../core/tool/tool-patterns.ts";
import { versionOf } from "../../../core/versions.ts";
import { clip, type JsonObject } from "../../../lib/json/json.ts";
import { editConfig, requireUsable } from "../config-text.ts";
import { type AdminParts, type ServerTool, type Slot, sectionOf } from "../parts.ts";
import { entryIn, pathOf } from "./edit.ts";
import { callerIn } from "./listing.ts";

const nameOf = ({ name, upstream }: Tool): ToolName => ({
  server: upstream?.server,
  own: upstream?.name ?? name,
  shown: name,
});

/** The pattern that means this tool alone. A server must not widen a rule by putting a `*` into a tool's name. */
const exactly = (tool: Tool, name: string): string => (name.includes("*") ? tool.name : name);

export function describeServer(
  { host, servers, approvals }: AdminParts,
  person: Caller,
  slot: Slot,
): { entry?: string; version?: string; tools: ServerTool[] } {
  requireOwner(person);
  const caller = callerIn(host, person, slot.project);
  const entry = entryIn(host.config.text(), slot);
  const actionOn = (tool: Tool): ServerTool["action"] =>
    approvals.isDenied(caller, tool) ? "deny" : approvals.isAllowed(caller, tool) ? "allow" : "ask";
  const tools = (entry?.disabled ? [] : servers.tools(slot.name, caller)).map(({ tool, on }) => ({
    name: nameOf(tool).own,
    tool: tool.name,
    description: tool.description,
    annotations: { ...tool.annotations },
    on,
    action: actionOn(tool),
  }));
  return { entry: entry && JSON.stringify(entry, null, 2), version: entry && versionOf(entry), tools };
}

function blockedBy(pattern: string | undefined, what: string): SpineError {
  const rule = pattern === undefined ? "A pattern in the config" : `"${pattern}" in the config`;
  return new SpineError("conflict", `${rule} ${what}.`, { hint: "Change that in Settings first." });
}

function withSwitch(text: string, slot: Slot, tool: Tool, on: boolean, all: Tool[]): string {
  const entry = entryIn(text, slot) ?? {};
  const { enabledTools, disabledTools = [] } = entry as { enabledTools?: string[]; disabledTools?: string[] };
  const named = nameOf(tool);
  const own = exactly(tool, named.own);
  const others = disabledTools.filter((pattern) => ![named.own, ...namesOf(tool)].includes(pattern));
  const isLeftOut = on && enabledTools?.every((pattern) => !fitsTool(pattern, named));
  const lists = {
    enabledTools: isLeftOut ? [...(enabledTools ?? []), own] : enabledTools,
    disabledTools: on ? others : [...others, own],
  };
  if (isSwitchedOn(lists, named, () => all.map(nameOf)) !== on)
    throw blockedBy(
      others.find((pattern) => fitsTool(pattern, named)),
      "keeps it off",
    );
  const path = pathOf(slot);
  const enabled = isLeftOut ? jsonc.set(text, [...path, "enabledTools"], lists.enabledTools) : text;
  if (lists.disabledTools.length > 0) return jsonc.set(enabled, [...path, "disabledTools"], lists.disabledTools);
  // A wrapped server's entry holds only options, and an empty one would be a broken one.
  const isSpent = Object.keys(entry).every((key) => key === "disabledTools");
  return jsonc.remove(enabled, isSpent ? path : [...path, "disabledTools"]);
}

function withRule(text: string, project: string | undefined, tool: Tool, action: ServerTool["action"]): string {
  const policy = [...sectionOf(project), "policy"];
  const pattern = exactly(tool, namesOf(tool).at(-1) ?? tool.name);
  const respelt = namesOf(tool).filter((name) => name !== pattern && !name.includes("*"));
  const cleared = respelt.reduce((soFar, name) => jsonc.remove(soFar, [...policy, name]), text);
  return jsonc.set(cleared, [...policy, pattern], action);
}

/** The entry that holds a server's options. A wrapped one has none until it is given some. */
function slotOf({ host }: AdminParts, config: Config, { project }: Caller, name: string): Slot {
  const has = (key: string): boolean => valueAt(config.projects, [key, "mcpServers", name]) !== undefined;
  return { name, project: projectKeys(host, config.projects, project).findLast(has) };
}

type Setting = Slot & { tool: string; on?: boolean; action?: ServerTool["action"] };

/** Switches one tool, or gives it a rule of its own. A setting that a wider one would override is refused. */
export function setTool(parts: AdminParts, person: Caller, { name, project, tool: own, on, action }: Setting): void {
  const { host, servers, approvals } = parts;
  requireOwner(person);
  const caller = callerIn(host, person, project);
  const all = servers.tools(name, caller).map(({ tool }) => tool);
  const tool = all.find((one) => nameOf(one).own === own);
  if (!tool) throw new SpineError("not_found", `Server "${clip(name, 100)}" has no tool "${clip(own, 100)}".`);
  if (action === "allow" && needsPerson(tool))
    throw new SpineError("conflict", "Its server says that it may run only with a person's approval.");
  const slot = slotOf(parts, host.config.current().config, caller, nameOf(tool).server ?? name);
  const what: JsonObject = { change: "tool_set", server: slot.name, project: slot.project, tool: own, on, action };
  editConfig(parts, what, (present) => {
    requireUsable(present);
    const switched = on === undefined ? present : withSwitch(present, slot, tool, on, all);
    if (action === undefined) return switched;
    const text = withRule(switched, slot.project, tool, action);
    const verdict = approvals.verdictUnder(loadConfig(text).config, caller, tool);
    if (verdict.action === action) return text;
    throw blockedBy(verdict.pattern, verdict.action === "deny" ? "denies it" : "has it ask first");
  });
}
