import { chmodSync, closeSync, copyFileSync, createReadStream, existsSync, openSync, statSync } from "node:fs";
import { isPath } from "../../core/caller.ts";
import { SpineError, toSpineError } from "../../core/errors.ts";
import { MB } from "../../core/limits.ts";
import { noteOn } from "../../db/storage.ts";
import { absolutePath, locateHome, prepareHome } from "../../hosts/node/home.ts";
import { openHub } from "../../hosts/node/local-hub.ts";
import { projectAt } from "../../hosts/node/projects/project.ts";
import { projectName } from "../../hosts/node/projects/project-name.ts";
import { HEADER_BYTES, readAt, SIGNATURE } from "../../hosts/node/repair/pages.ts";
import { isDamage } from "../../hosts/node/sqlite/sqlite-driver.ts";
import { temporaryFor } from "../../hosts/node/upkeep/leftovers.ts";
import { counted } from "../../lib/wording.ts";
import { type ArchiveRecord, damaged, decode, encode, type Manifest, type Renames } from "../../modules/admin/index.ts";
import { dropPendingDeletes } from "../../modules/admin/storage.ts";
import { print, printJson } from "../output.ts";
import { usageError } from "../questions.ts";
import { isRemote, requireLocal } from "../remote-mode.ts";
import { askPassphrase, inspect, unseal } from "./envelope.ts";
import { findTarget } from "./find-target.ts";
import { removeDatabase } from "./replace-database.ts";

const isHere = (name: string): boolean => isPath(name) && existsSync(absolutePath(name));
const networkName = (path: string): Promise<string> => projectName(projectAt(path), process.env);

/** What the hub calls the project in a folder of this machine. Any other name stands as it is. */
async function nameOnHub(name: string): Promise<string> {
  if (!isHere(name)) return name;
  return isRemote() ? networkName(name) : projectAt(name).id;
}

async function foundHere({ projects, folders, stamp }: Manifest): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  if (isRemote()) for (const path of projects.filter(isHere)) found.set(path, await networkName(path));
  // Projects are matched only for a host without folders, since the backup of a shared hub keeps the names that its clients use.
  else if (stamp !== null)
    for (const path of [...folders, process.cwd()].filter(isHere))
      found.set(await networkName(path), projectAt(path).id);
  return found;
}

/** `given` holds the `OLD=NEW` of each `--project`. The notes name the projects that nothing here leads to. */
async function planRenames(manifest: Manifest, given: string[]): Promise<{ renames: Renames; notes: string[] }> {
  const { projects, stamp } = manifest;
  const names = await foundHere(manifest);
  for (const pair of given) {
    const from = projects.find((name) => pair.startsWith(`${name}=`) && pair !== `${name}=`);
    if (from === undefined)
      usageError(
        `--project takes OLD=NEW, where OLD is one of the archive's projects: ${projects.join(", ") || "none"}.`,
      );
    const to = pair.slice(from.length + 1);
    names.set(from, await nameOnHub(to.startsWith(".") ? absolutePath(to) : to));
  }
  const isStranded = (name: string): boolean => (isPath(name) ? !isHere(name) : stamp !== null && !isRemote());
  return {
    renames: [...names].filter(([from, to]) => from !== to && projects.includes(from)),
    notes: noteOn(
      projects.filter((name) => !names.has(name) && isStranded(name)),
      (list) =>
        `No folder here was found for these projects: ${list}. To recall one's memories in a folder, restore again with --project OLD=FOLDER.`,
    ),
  };
}

/** Where the header says whether the file has a write-ahead log. */
const WRITE_VERSION = 18;

/** A database that is in use is not a backup, since part of its data is in its write-ahead log. */
function isBackup(file: string): boolean {
  const opened = openSync(file, "r");
  const header = readAt(opened, 0, HEADER_BYTES);
  closeSync(opened);
  return header.toString("latin1", 0, SIGNATURE.length) === SIGNATURE && header[WRITE_VERSION] === 1;
}

/** A daily backup as the archive that its hub would have exported, so that there is one way to restore. */
async function* recordsOfBackup(file: string): AsyncGenerator<ArchiveRecord> {
  const home = locateHome();
  prepareHome(home);
  const copy = temporaryFor(home.database);
  process.once("exit", () => removeDatabase(copy));
  copyFileSync(file, copy);
  chmodSync(copy, 0o600);
  const { hub, host, close } = openHub({ logLevel: "error", database: copy });
  try {
    host.db.script("PRAGMA journal_mode = WAL; DELETE FROM work_leases");
    dropPendingDeletes(host.db);
    host.db.checkIntegrity();
    const at = host.db.get<{ at: number | null }>("SELECT max(finished_at) AS at FROM jobs")?.at;
    if (!at) throw new SpineError("validation", `${file} is not a daily backup of Spine's.`);
    const hasKey = await hub.vault.store.exporter().then(Boolean, () => false);
    for await (const record of hub.archive.export(hasKey, { staysHere: true })) {
      if (record.type === "manifest") yield { ...record, at };
      // The config is no part of a daily backup.
      else if (record.type !== "config") yield record;
    }
  } finally {
    await close();
    removeDatabase(copy);
  }
}

export interface RestoreFlags {
  replace?: boolean;
  project?: string[];
  json?: boolean;
}

async function* read(file: string): AsyncGenerator<Uint8Array> {
  yield* createReadStream(file, { highWaterMark: MB });
}

interface Opened {
  manifest: Manifest;
  bytes: AsyncIterable<Uint8Array>;
}

async function openBackup(file: string): Promise<Opened> {
  requireLocal("Restoring a daily backup");
  const records = recordsOfBackup(file);
  const first = await records.next().catch((error: unknown) => {
    if (!isDamage(error)) throw error;
    throw new SpineError("validation", `${file} is damaged.`, { hint: "`spine backup list` shows the other backups." });
  });
  const manifest = first.value as Manifest;
  async function* bytes(): AsyncGenerator<Uint8Array> {
    yield encode(manifest);
    for await (const record of records) yield encode(record);
  }
  return { manifest, bytes: bytes() };
}

/** All that can be wrong with the file or the passphrase shows here, before the hub is so much as opened. */
async function open(file: string): Promise<Opened> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new SpineError("not_found", `There is no file ${file}.`, { hint: "Name one that `spine backup FILE` made." });
  if (isBackup(file)) return openBackup(file);
  const { encrypted } = await inspect(read(file));
  const passphrase = encrypted ? await askPassphrase("The archive is encrypted") : undefined;
  for await (const first of decode(unseal(read(file), passphrase)))
    if (first.type === "manifest") return { manifest: first, bytes: unseal(read(file), passphrase) };
  throw damaged("has no manifest");
}

function unchanged(thrown: unknown): never {
  const { type, message, hint, cause } = toSpineError(thrown);
  if (type === "outcome_unknown") throw thrown;
  const full = /^(ENOSPC|EDQUOT|EFBIG)/.test(message);
  throw new SpineError(type, `${message.replace(/\.?$/, ".")} Nothing was changed.`, {
    hint: full ? "Free some disk space: a restore needs room for the new data beside the old." : hint,
    cause,
  });
}

export async function restoreHub(given: string, { replace = false, project = [], json }: RestoreFlags): Promise<void> {
  const place = await findTarget();
  const { manifest, bytes } = await open(absolutePath(given)).catch(unchanged);
  const plan = await planRenames(manifest, project);
  const restored = await place.restore(bytes, replace, plan.renames).catch(unchanged);
  const { rows, files, exported_at } = restored;
  const notes = [...restored.notes, ...plan.notes];
  if (json) return printJson({ ...restored, notes });
  print(`Restored ${counted(rows, "row")} and ${counted(files, "file")} to ${place.name}.`);
  print(`The hub is as it was at ${exported_at}: whatever was erased or forgotten after that is back.`);
  for (const note of notes) print(`- ${note}`);
}
