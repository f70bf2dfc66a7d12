import { OWNER } from "../../../core/caller.ts";
import { valueAt } from "../../../core/config/format.ts";
import { parseJsonc } from "../../../core/config/jsonc.ts";
import { jsonc } from "../../../core/config/jsonc-format.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { allEntries } from "../../../core/config/projects.ts";
import { holdsOnlyOptions } from "../../../core/config/wrapped.ts";
import type { Host } from "../../../core/host/host.ts";
import { noteRestore } from "../../../db/retention.ts";
import { noteOn } from "../../../db/storage.ts";
import { isoTime } from "../../../lib/clock.ts";
import { isObject } from "../../../lib/json/json.ts";
import type { Filling } from "../../security/index.ts";
import { pathOf } from "../servers/edit.ts";
import { ArchiveLock } from "./archive-lock.ts";
import { configWithoutKeys } from "./config-keys.ts";
import { prepareConfig } from "./config-undo.ts";
import { stampOf } from "./export.ts";
import type { ArchiveParts } from "./plan.ts";
import { requireEmpty } from "./plan.ts";
import { type Renames, renameProjects, withProjectsRenamed } from "./projects.ts";
import type { Staged } from "./stage-archive.ts";
import { earlier, swapTables } from "./swap.ts";

/** `serve` says how this hub is reached, so another's could lock everyone out. */
function withOwnAddress({ config }: Host, text: string): string {
  const [own, archived] = [config.text(), text].map(parseJsonc).map((one) => (one.error ? undefined : one.value));
  const serve = valueAt(own, ["serve"]);
  if (serve === undefined || JSON.stringify(serve) === JSON.stringify(valueAt(archived, ["serve"]))) return text;
  if (text.trim() === "") return JSON.stringify({ serve }, null, 2);
  return isObject(archived) ? jsonc.set(text, ["serve"], serve) : text;
}

/** A sandbox that was turned on after the archive was made stays on, if its server may still be started. */
function withOwnSandboxes({ config }: Host, text: string): string {
  const archived = parseJsonc(text.trim() || "{}");
  if (archived.error || !isObject(archived.value)) return text;
  let kept = text;
  for (const { entry, ...slot } of allEntries(config.current().config)) {
    const theirs = valueAt(archived.value, pathOf(slot));
    const mayStart = isObject(theirs) ? !theirs.url && !theirs.openapi : holdsOnlyOptions(entry);
    if (entry.sandbox && mayStart && !valueAt(theirs, ["sandbox"]))
      kept = jsonc.set(kept, [...pathOf(slot), "sandbox"], entry.sandbox);
  }
  return kept;
}

/** What cannot work here stays in the config, so that it works again when the hub moves back. */
function configNotes({ config, machine }: Host, text: string): string[] {
  const restored = loadConfig(text).config;
  const { triggers, serve } = restored;
  const local = allEntries(restored).filter(
    ({ entry: { command, openapi, disabled } }) =>
      !disabled && (command || (openapi && !/^(https?:|\$)/i.test(openapi))),
  );
  const variables = new Set(Array.from(text.matchAll(/\$\{(?:env:)?(\w+)\}/g), ([, name = ""]) => name));
  const address = serve.publicUrl === config.current().config.serve.publicUrl ? undefined : serve.publicUrl;
  return [
    ...noteOn(
      machine ? [] : local.map(({ name }) => name),
      (list) => `These servers need a program or a file, so they cannot work on this host: ${list}.`,
    ),
    ...noteOn(
      machine ? [] : [...variables],
      (list) => `This host has no environment variables. Put secrets in place of these in the config: ${list}.`,
    ),
    ...noteOn(
      triggers.map(({ workflow }) => workflow),
      (list) => `Triggers now start these workflows here, and still do on the old hub if that is running: ${list}.`,
    ),
    ...noteOn(address ? [address] : [], (url) => `serve.publicUrl is ${url}. Change it unless that leads to this hub.`),
  ];
}

export interface Restored {
  exported_at: string;
  rows: number;
  files: number;
  /** What the person has to know or do. */
  notes: string[];
}

/** The keys that were taken out of the archive's config, and that the config which it replaces still has. */
function keysAtHand(parts: ArchiveParts, wanted: string[]): [name: string, key: string][] {
  return [...(configWithoutKeys(parts)?.keys ?? [])].filter(([name]) => wanted.includes(name));
}

function replaceData(parts: ArchiveParts, staged: Staged, keys: [string, string][], filling?: Filling): string[] {
  const { host, vault, chronicle } = parts;
  const { manifest, secrets, config, replace } = staged;
  if (!replace) requireEmpty(parts);
  swapTables(parts, manifest);
  noteRestore(host, manifest.at);
  vault.store.outrunRevisions();
  for (const { id, value } of secrets) filling?.fill(id, value);
  for (const [name, key] of keys) filling?.put({ user: OWNER, kind: "secret", name }, key);
  if (replace) chronicle.append({ user: OWNER, type: "hub.restored", data: { exported_at: isoTime(manifest.at) } });
  const missingSecrets = config?.keys.filter((name) => !vault.store.find({ user: OWNER, kind: "secret", name })) ?? [];
  const acceptsTokens = !host.stamp || stampOf(host) === manifest.stamp;
  return parts.storage.flatMap(
    (module) => module.afterRestore?.({ host, acceptsTokens, missingSecrets, earlier }) ?? [],
  );
}

/** Puts a staged archive in place of the hub's data, in one transaction. */
export async function install(parts: ArchiveParts, staged: Staged, renames: Renames): Promise<Restored> {
  const { host, vault } = parts;
  const { manifest, config, secrets, summary } = staged;
  const lock = ArchiveLock.inherit(parts);
  try {
    const text = config
      ? withOwnSandboxes(host, withProjectsRenamed(withOwnAddress(host, config.text), renames))
      : host.config.text();
    const keys = keysAtHand(parts, config?.keys ?? []);
    const replaceConfig = prepareConfig(host, text);
    const commit = (filling?: Filling): string[] => {
      const notes = [
        ...replaceData(parts, staged, keys, filling),
        ...renameProjects(parts, renames),
        ...configNotes(host, text),
      ];
      replaceConfig();
      return notes;
    };
    const notes = secrets.length + keys.length > 0 ? await vault.store.refill(commit) : host.db.transaction(commit);
    const { rows, files } = summary;
    return { exported_at: isoTime(manifest.at), rows, files, notes: [...summary.notes, ...notes] };
  } finally {
    await lock.end();
  }
}
