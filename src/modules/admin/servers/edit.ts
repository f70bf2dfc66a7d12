import type { Caller } from "../../../core/caller.ts";
import { valueAt } from "../../../core/config/format.ts";
import { jsonc } from "../../../core/config/jsonc-format.ts";
import { checkServerEntry } from "../../../core/config/load.ts";
import { firstRule, idleFirstRule, pastedEntries } from "../../../core/config/new-server.ts";
import { PlannedSecrets, readSecrets } from "../../../core/config/planned-secrets.ts";
import { refuseToDropSandbox } from "../../../core/config/wrapped.ts";
import { SpineError } from "../../../core/errors.ts";
import { requireOwner } from "../../../core/oversight.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { requireVersion, versionOf } from "../../../core/versions.ts";
import { clip, isObject, type JsonObject, mapStrings } from "../../../lib/json/json.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { editConfig, requireNoLostKey, requireUsable } from "../config-text.ts";
import { type AdminParts, type ServerCheck, type Slot, sectionOf } from "../parts.ts";
import { checkServer } from "./check.ts";
import { withInputs } from "./inputs.ts";
import { replacedSecrets } from "./replaced-keys.ts";

export const pathOf = ({ name, project }: Slot): string[] => [...sectionOf(project), "mcpServers", name];

/** An entry as it is written. */
export function entryIn(text: string, slot: Slot): JsonObject | undefined {
  requireUsable(text);
  const entry = valueAt(jsonc.parse(text), pathOf(slot));
  return isObject(entry) ? entry : undefined;
}

function requireEntry(text: string, slot: Slot): JsonObject {
  const entry = entryIn(text, slot);
  if (entry) return entry;
  throw new SpineError("not_found", `No server is named "${clip(slot.name, 100)}".`);
}

function problemOf({ host }: AdminParts, entry: JsonObject): string | undefined {
  const cannotStart = entry.command && !host.machine;
  return cannotStart ? 'This hub cannot start programs. Give the server a "url".' : checkServerEntry(entry)?.message;
}

function refuse(message: string): never {
  throw new SpineError("validation", message, { hint: "Nothing was added." });
}

function withServer(text: string, section: string[], [name, entry]: [string, JsonObject]): string {
  requireUsable(text);
  const root = jsonc.parse(text);
  if (valueAt(root, [...section, "mcpServers", name]) !== undefined)
    throw new SpineError("conflict", `There is a server "${name}" already.`, { hint: "Choose another name." });
  const { pattern, effect } = firstRule(name);
  const added = jsonc.set(text, [...section, "mcpServers", name], entry);
  return valueAt(root, [...section, "policy", pattern]) === undefined
    ? jsonc.set(added, [...section, "policy", pattern], effect)
    : added;
}

interface Addition {
  name?: string;
  entry: string;
  project?: string;
  inputs?: Record<string, string>;
}

interface Added {
  added: string[];
  secrets: string[];
  failed?: { name: string; error: string }[];
}

/** Adds servers as `spine add` does: a key is stored before an entry names it, and each entry gets its rule. */
export async function addServers(parts: AdminParts, addition: Addition, context: CallContext): Promise<Added> {
  const { name: given, entry: pasted, project, inputs = {} } = addition;
  const { host, vault } = parts;
  requireOwner(context.caller);
  const planned = new PlannedSecrets(await readSecrets(vault), () => false);
  const found = withInputs(pasted, pastedEntries(pasted, given, refuse), inputs, planned);
  const entries = found.map(([name, entry]): [string, JsonObject] => {
    const problem = name.trim() === "" ? "The name is empty." : problemOf(parts, entry);
    if (problem) refuse(`Server "${name}": ${problem}`);
    return [name, planned.protect(name, entry)];
  });
  const edit = (text: string): string =>
    entries.reduce((edited, entry) => withServer(edited, sectionOf(project), entry), text);
  // The edit is tried first, so that a refusal leaves no key behind.
  requireUsable(edit(host.config.text()));
  await planned.store(vault);
  const added = entries.map(([name]) => name);
  editConfig(parts, { change: "servers_added", servers: added, project }, edit);

  const enabled = entries.filter(([, { disabled }]) => !disabled);
  const checks = await Promise.all(
    enabled.map(async ([name]) => ({ name, ...(await checkServer(parts, { name, project }, context)) })),
  );
  const failed = checks.flatMap(({ name, error }) => (error === undefined ? [] : [{ name, error }]));
  return { added, secrets: [...planned.added.keys()], ...(failed.length > 0 && { failed }) };
}

interface Update extends Slot {
  changes: JsonObject;
  version?: string;
  replace_secrets: string[];
}

function withChanges(parts: AdminParts, text: string, { changes, version, ...slot }: Update): string {
  requireVersion("the server's entry", version, versionOf(requireEntry(text, slot)));
  const edited = Object.entries(changes).reduce((soFar, [key, value]) => {
    const path = [...pathOf(slot), key];
    return value === null ? jsonc.remove(soFar, path) : jsonc.set(soFar, path, value);
  }, text);
  const problem = problemOf(parts, requireEntry(edited, slot));
  if (problem) throw new SpineError("validation", problem, { hint: "Nothing was changed." });
  return edited;
}

/** Tries the update, and only then stores its plain keys. Gives the changes with references in their place. */
async function storeKeys(parts: AdminParts, caller: Caller, update: Update): Promise<[JsonObject, stored: string[]]> {
  const { host, vault } = parts;
  const secrets = await readSecrets(vault);
  const planned = new PlannedSecrets(secrets, () => false);
  const changes = planned.protect(update.name, update.changes);
  const text = host.config.text();
  const edited = withChanges(parts, text, { ...update, changes });
  const [before, after] = [requireEntry(text, update), requireEntry(edited, update)];
  const edit = { server: update.name, before, after, config: jsonc.parse(edited) };
  const replaced = replacedSecrets(parts, caller, edit, [...planned.added.keys()]);
  const keys = new Map([...replaced].map(([fresh, old]) => [old, planned.added.get(fresh) as string]));
  const unasked = [...keys]
    .filter(([name, key]) => secrets.has(name) && secrets.get(name) !== key && !update.replace_secrets.includes(name))
    .map(([name]) => name);
  if (unasked.length > 0) {
    throw new SpineError("conflict", `This would replace the value of ${unasked.join(" and ")} for good.`, {
      hint: 'To go ahead, name each in "replace_secrets".',
      details: { secrets: unasked },
    });
  }
  for (const fresh of replaced.keys()) planned.added.delete(fresh);
  await planned.store(vault);
  for (const [name, key] of keys) await vault.set(name, key, { by: caller });
  // This retires the copies that run with an old key, so that the test which follows uses the new one.
  await vault.catchUp();
  const renamed = (one: string): string =>
    [...replaced].reduce((soFar, [fresh, old]) => soFar.replaceAll(`\${secret:${fresh}}`, `\${secret:${old}}`), one);
  return [mapStrings(changes, renamed), [...planned.added.keys(), ...keys.keys()]];
}

/** Changes some settings of an entry, and leaves the others and the comments as they are written. */
export async function updateServer(
  parts: AdminParts,
  update: Update,
  context: CallContext,
): Promise<{ secrets: string[]; check?: ServerCheck }> {
  const { name: server, project } = update;
  requireOwner(context.caller);
  requireNoLostKey("", JSON.stringify(update.changes));
  const [changes, secrets] = await storeKeys(parts, context.caller, update);
  editConfig(parts, { change: "server_edited", server, project }, (text) =>
    withChanges(parts, text, { ...update, changes }),
  );
  const { disabled, command, url, openapi } = requireEntry(parts.host.config.text(), update);
  const starts = !disabled && Boolean(command || url || openapi);
  return { secrets, check: starts ? await checkServer(parts, update, context) : undefined };
}

export function switchServer(parts: AdminParts, caller: Caller, { name, project }: Slot, disabled: boolean): void {
  requireOwner(caller);
  const path = [...pathOf({ name, project }), "disabled"];
  editConfig(parts, { change: disabled ? "server_disabled" : "server_enabled", server: name, project }, (text) => {
    requireEntry(text, { name, project });
    return disabled ? jsonc.set(text, path, true) : jsonc.remove(text, path);
  });
}

function without(text: string, name: string, section: string[]): string {
  const rest = jsonc.remove(text, [...section, "mcpServers", name]);
  const rule = idleFirstRule(jsonc.parse(rest), name, section);
  return rule ? jsonc.remove(rest, rule) : rest;
}

/** Removes a server. Its secrets and the user's own rules stay, since another entry may use them. */
export function removeServer(parts: AdminParts, caller: Caller, { name, project }: Slot): void {
  requireOwner(caller);
  const list = [...sectionOf(project), "mcpServers"];
  editConfig(parts, { change: "server_removed", server: name, project }, (text) => {
    requireUsable(text);
    const entries = valueAt(jsonc.parse(text), list);
    const names = isObject(entries) ? Object.keys(entries) : [];
    refuseToDropSandbox(name, valueAt(entries, [name]));
    if (names.includes(name)) return without(text, name, sectionOf(project));
    throw new SpineError("not_found", `No server is named "${clip(name, 100)}".${didYouMean(name, names)}`, {
      hint: "`spine status` lists them.",
    });
  });
}
