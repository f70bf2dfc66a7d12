import { existsSync } from "node:fs";
import { join } from "node:path";
import { valueAt } from "../../../core/config/format.ts";
import { matchesGlob } from "../../../core/glob.ts";
import { managedFiles, managedFolder, stateFile, userSettingsFile } from "./claude-code-files.ts";
import { Immovable, type Limits, type ListedServer, type Place, type Rule } from "./client.ts";
import type { Drafts } from "./documents/drafts.ts";
import { isTracked } from "./git-tracked.ts";

const prefixOf = (server: string): string => `mcp__${server.replace(/[^\w-]/g, "_")}`;

/** The glob over a server's tools that a rule such as `mcp__github__get_*` stands for, if it concerns that server. */
export function toolsOfRule(rule: string, server: string): string | undefined {
  const pattern = rule.replace(/\(.*\)$/s, "");
  const own = prefixOf(server);
  if (pattern.startsWith(`${own}__`)) return pattern.slice(own.length + 2);
  if (matchesGlob(pattern, own)) return "*";
  // A wildcard that starts before the tool's name may reach any way into it.
  const star = pattern.indexOf("*");
  if (star === -1 || !`${own}__`.startsWith(pattern.slice(0, star))) return undefined;
  const rest = pattern.slice(star);
  const split = rest.indexOf("__");
  return split !== -1 && matchesGlob(pattern.slice(0, star + split), own) ? rest.slice(split + 2) : rest;
}

function rulesIn(drafts: Drafts, file: string, server: string, project: string | undefined): Rule[] {
  return (["deny", "ask", "allow"] as const).flatMap((effect) =>
    drafts.strings(file, ["permissions", effect]).flatMap((rule) => {
      const tool = toolsOfRule(rule, server);
      // An allow rule counts only if it names its server in full, and Spine's would not stop at some arguments.
      const vague = effect === "allow" && (rule.includes("(") || !`${rule}__`.startsWith(`${prefixOf(server)}__`));
      return tool === undefined || vague ? [] : [{ tool, effect, respells: true, project, file }];
    }),
  );
}

/** Server filters and hooks go by the server's own name or command, which the client would no longer see. */
function refuseGuarded(drafts: Drafts, file: string, name: string): void {
  const denied = drafts.array(file, ["deniedMcpServers"]).map((filter) => valueAt(filter, ["serverName"]) ?? name);
  if (denied.includes(name) || drafts.get(file, ["allowedMcpServers"]) !== undefined) {
    throw new Immovable(`${file} limits which servers may run`);
  }
  const matchers = ["PreToolUse", "PermissionRequest"]
    .flatMap((event) => drafts.array(file, ["hooks", event]))
    .flatMap((group) => String(valueAt(group, ["matcher"])).split("|"))
    .filter((matcher) => matcher.includes("mcp__"))
    .map((matcher) => matcher.replace(/^[(^]+|[)$]+$/g, "").replace(/\.[*+]|\(.*/g, "*"));
  // A hook on every MCP tool sees Spine's calls too.
  if (matchers.some((matcher) => matcher !== "mcp__*" && toolsOfRule(matcher, name) !== undefined)) {
    throw new Immovable(`a hook in ${file} guards its tools by name`);
  }
}

export function limits(server: ListedServer, place: Place, drafts: Drafts): Limits {
  const { name, list } = server;
  const state = list.inProject ? stateFile(place) : list.file;
  const known = [...Object.keys(drafts.object(state, ["projects"])), ...(place.project ? [place.project] : [])];
  const projects = list.project === undefined ? [...new Set(known)] : [list.project];
  const settings: { file: string; project?: string }[] = [
    ...managedFiles(place).map((file) => ({ file })),
    { file: userSettingsFile(place) },
    ...projects.flatMap((project) =>
      ["settings.json", "settings.local.json"].map((file) => ({ file: join(project, ".claude", file), project })),
    ),
  ];
  if (existsSync(join(managedFolder(place), "managed-mcp.json")))
    throw new Immovable("an administrator sets the servers");
  for (const { file } of settings) refuseGuarded(drafts, file, name);

  const inState = (project: string, key: string): boolean =>
    drafts.strings(state, ["projects", project, key]).includes(name);
  const named = (project: string, key: string): boolean =>
    inState(project, key) || settings.some(({ file }) => drafts.strings(file, [key]).includes(name));
  const trusted = (project: string): boolean =>
    named(project, "enabledMcpjsonServers") ||
    settings.some(({ file }) => drafts.get(file, ["enableAllProjectMcpServers"]) === true);
  const offIn = projects.filter(
    (project) => inState(project, "disabledMcpServers") || (list.inProject && named(project, "disabledMcpjsonServers")),
  );
  const managedOnly = managedFiles(place).some((file) => drafts.get(file, ["allowManagedPermissionRulesOnly"]));
  // A file that came with a repository allows nothing until the folder is trusted.
  const counts = ({ effect, file, project }: Rule): boolean =>
    effect !== "allow" ||
    (managedOnly
      ? managedFiles(place).includes(file)
      : !project || drafts.get(state, ["projects", project, "hasTrustDialogAccepted"]) === true || !isTracked(file));
  const rules = settings.flatMap(({ file, project }) => rulesIn(drafts, file, name, project)).filter(counts);
  return {
    rules,
    inherits: true,
    offIn,
    unapproved: list.inProject && offIn.length === 0 && !projects.some(trusted),
  };
}
