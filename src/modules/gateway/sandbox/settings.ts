import type { Project } from "../../../core/caller.ts";
import { propertyTexts } from "../../../core/config/jsonc.ts";
import { jsonc } from "../../../core/config/jsonc-format.ts";
import { type ConfigProblem, describeProblem } from "../../../core/config/load.ts";
import { projectKeys } from "../../../core/config/projects.ts";
import { type SandboxRules, sandboxRules, sandboxSetting } from "../../../core/config/sandbox.ts";
import type { ServerEntry } from "../../../core/config/schema.ts";
import { holdsOnlyOptions } from "../../../core/config/wrapped.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { ownNameOf, type SandboxSlot, type ServerSpec } from "../lifecycle/specs.ts";

export function entryAt({ config }: Host, { name, project }: SandboxSlot): ServerEntry | undefined {
  const { mcpServers, projects } = config.current().config;
  const entries = project === undefined ? mcpServers : (projects[project]?.mcpServers ?? {});
  return Object.hasOwn(entries, name) ? entries[name] : undefined;
}

export const rulesAt = (host: Host, slot: SandboxSlot): SandboxRules | undefined =>
  sandboxRules(entryAt(host, slot)?.sandbox);

/**
 * The entry that decides whether a server of this name is confined in these projects. The last setting wins, but that
 * of a server which the project's own has replaced does not count.
 */
export function decidingSlot(host: Host, name: string, keys: string[], wrapped: boolean): SandboxSlot | undefined {
  const slots: SandboxSlot[] = [undefined, ...keys]
    .map((project) => ({ name, project }))
    .filter((slot) => entryAt(host, slot));
  const servers = wrapped ? [] : slots.filter((slot) => !holdsOnlyOptions(entryAt(host, slot) ?? {}));
  const replaced = servers.slice(0, -1);
  const decides = (slot: SandboxSlot): boolean =>
    entryAt(host, slot)?.sandbox !== undefined && !replaced.includes(slot);
  return slots.findLast(decides) ?? servers.at(-1);
}

/** A server that writes a `.git` can change which project its folder counts as, so the folders above it count too. */
function keysFor(host: Host, { wrapped, target }: ServerSpec, project: Project | undefined): string[] {
  const { projects } = host.config.current().config;
  if (!wrapped) return projectKeys(host, projects, project);
  const above = Object.keys(projects).filter((key) => `${target.cwd}/`.startsWith(`${host.machine?.projectId(key)}/`));
  return [...above, ...projectKeys(host, projects, wrapped.project ? { id: wrapped.project } : undefined)];
}

/** A key that is, or was meant to be, `sandbox`, and does not turn it off. */
const TURNED_ON = /sandbo?x\w*\W?\s*[:=](?!\s*false)/i;

/** Whether the part of the config that this problem keeps out of use may give a server of these names a sandbox. */
function mayHideSandbox({ config }: Host, { effect, message }: ConfigProblem, names: string[]): boolean {
  if (effect === "file" && message.includes('"sandbox"')) return true;
  const { mcpServers, projects } = config.current().config;
  const hasNoEntries = Object.keys({ ...mcpServers, ...projects }).length === 0;
  try {
    const text = config.text();
    // With no earlier version in use, a mistake may have cut off settings that were in force until now.
    if (hasNoEntries) return TURNED_ON.test(text) && names.some((name) => text.includes(name));
    return propertyTexts(text, names).some((entry) => TURNED_ON.test(entry));
  } catch {
    // The file cannot be read at all.
    return hasNoEntries;
  }
}

/** Adds the sandbox that the config gives a local server. A mistake in that setting keeps the server from starting. */
export function withSandbox(host: Host, spec: ServerSpec, project: Project | undefined): ServerSpec {
  if (!spec.target.command) return spec;
  const [keys, names] = [keysFor(host, spec, project), [ownNameOf(spec), ...(spec.wrapped?.formerly ?? [])]];
  const [slot] = names.flatMap((name) => decidingSlot(host, name, keys, spec.wrapped !== undefined) ?? []);
  const rules = slot && rulesAt(host, slot);
  if (slot && rules) return { ...spec, sandbox: { slot, folders: { read: rules.read, write: rules.write } } };
  const concerns = ({ effect, server = "", project: key }: ConfigProblem): boolean =>
    effect === "file" || (names.includes(server) && (key === undefined || keys.includes(key)));
  const mistake = host.config.current().problems.find((one) => concerns(one) && mayHideSandbox(host, one, names));
  if (!mistake || spec.problem) return spec;
  const message = `Server "${names[0]}" may need a sandbox. ${describeProblem(mistake, host.config.location)}`;
  return { ...spec, problem: new SpineError("not_configured", message, { hint: "Mend that line of config.json." }) };
}

/** The config's text with these rules in an entry, or with its sandbox turned off. */
export function withRules(host: Host, slot: SandboxSlot, rules: Partial<SandboxRules> | undefined): string {
  const { config } = host;
  const problem = config.current().problems.find(({ effect }) => effect === "file");
  if (problem)
    throw new SpineError("validation", describeProblem(problem, config.location), { hint: "Mend that line." });
  const entry = entryAt(host, slot) ?? {};
  const path = [...(slot.project === undefined ? [] : ["projects", slot.project]), "mcpServers", slot.name];
  if (rules) return jsonc.set(config.text(), [...path, "sandbox"], sandboxSetting(rules));
  // A project's options are laid over the general entry, which may have a sandbox of its own.
  if (slot.project !== undefined && holdsOnlyOptions(entry))
    return jsonc.set(config.text(), [...path, "sandbox"], false);
  return jsonc.remove(config.text(), Object.keys(entry).join() === "sandbox" ? path : [...path, "sandbox"]);
}
