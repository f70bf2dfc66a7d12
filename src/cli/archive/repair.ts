import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SpineError } from "../../core/errors.ts";
import type { Database } from "../../core/host/database.ts";
import { anotherProgram, newerProgram } from "../../db/migrate.ts";
import { TextIndex } from "../../db/text-index/text-index.ts";
import { readText } from "../../hosts/node/files/files.ts";
import { type Home, locateHome } from "../../hosts/node/home.ts";
import { DatabasePages } from "../../hosts/node/repair/pages.ts";
import { type Rebuilt, rebuild, type TableReport } from "../../hosts/node/repair/rebuild.ts";
import { shapesOf } from "../../hosts/node/repair/records.ts";
import { readSource, type Source } from "../../hosts/node/repair/salvage.ts";
import { claimDamaged, SqliteDatabase } from "../../hosts/node/sqlite/sqlite.ts";
import { type DailyBackup, dailyBackups } from "../../hosts/node/upkeep/backup-files.ts";
import { clearLeftovers, temporaryFor } from "../../hosts/node/upkeep/leftovers.ts";
import { counted } from "../../lib/wording.ts";
import { MIGRATIONS } from "../../migrations.ts";
import { isVirtual, tablesOf } from "../../modules/admin/index.ts";
import { mendAccounts, mendEvidence } from "../../modules/casework/index.ts";
import { mendCaches } from "../../modules/gateway/storage.ts";
import { mendConversations, mendMemories, mendSessions } from "../../modules/memory/index.ts";
import { Cipher, mendVault } from "../../modules/security/index.ts";
import { isDisposable } from "../../storage.ts";
import { stopHub } from "../hub/control.ts";
import { print, printJson } from "../output.ts";
import { requireLocal } from "../remote-mode.ts";
import { removeDatabase, replaceDamaged } from "./replace-database.ts";

/** The vault's key, if the home has exactly one key file. */
function keyInFile({ folder }: Home): Cipher | undefined {
  const [id, other] = readdirSync(folder).flatMap((name) => /^vault-(\w+)\.key$/.exec(name)?.[1] ?? []);
  const text = id && !other ? readText(join(folder, `vault-${id}.key`)) : undefined;
  return id && text ? new Cipher(id, text) : undefined;
}

/** Makes the rows that were saved agree with each other, and says what the person has to know. */
function mend(db: Database, home: Home, damaged: string[], now: number): string[] {
  mendCaches(db, damaged);
  mendVault(db, () => keyInFile(home), now);
  mendSessions(db);
  const scopes = mendMemories(db);
  mendConversations(db);
  mendEvidence(db);
  mendAccounts(db);
  for (const { name } of tablesOf(db).filter(isVirtual)) new TextIndex(db, name.replace(/_postings$/, "")).recount();
  const notes: [applies: boolean, note: string][] = [
    [
      scopes.length > 0,
      `The names of ${counted(scopes.length, "memory scope")} were lost. Recall their memories with these: ${scopes.join(", ")}.`,
    ],
    [
      damaged.includes("secrets") || damaged.includes("vault"),
      "Check `spine secret list`: enter any missing secret again, and revoke again any that was revoked since the backup.",
    ],
    [
      damaged.some((table) =>
        /^(tokens|oauth_records|consent_grants|secret_bindings|user_groups|group_members)$/.test(table),
      ),
      "Tokens, grants and groups are never taken from a backup, since they may have been revoked. Give any lost one again.",
    ],
    [
      damaged.includes("conversation_marks") || damaged.includes("conversation_pauses"),
      "A chat that you erased or left out may be taken in again. Check the Conversations page, and erase it again.",
    ],
    [
      damaged.some((table) => table.startsWith("chronicle")),
      "`spine call chronicle_verify` shows any entry that is lost.",
    ],
  ];
  return notes.filter(([applies]) => applies).map(([, note]) => note);
}

interface Repaired extends Rebuilt {
  notes: string[];
  backup?: string;
  kept?: string;
}

function requireOurs({ salvage, trees, migrations = [] }: Source, file: string): void {
  if (!salvage.gaps.has("sqlite_master") && trees.size > 0 && !trees.has("migrations")) throw anotherProgram(file);
  if (migrations.some((applied) => !MIGRATIONS.some(({ name }) => name === applied))) throw newerProgram(file);
}

function rebuildInto(fresh: string, pages: DatabasePages, home: Home, backup?: DailyBackup): Repaired {
  const db = new SqliteDatabase(fresh);
  try {
    const source = readSource(pages, shapesOf(db));
    requireOurs(source, home.database);
    return db.transaction(() => {
      const rebuilt = rebuild(db, source, backup);
      const damaged = rebuilt.tables.map(({ table }) => table);
      return { ...rebuilt, notes: mend(db, home, damaged, Date.now()), backup: backup?.file };
    });
  } finally {
    db.close();
  }
}

/** The damaged file stays where it is until a whole new one is ready. */
function repair(home: Home): Repaired {
  const { database } = home;
  const [backup] = dailyBackups(home, Date.now());
  if (!existsSync(database)) {
    if (!backup) throw new SpineError("not_found", `There is no ${database}, and no backup of it.`);
    writeFileSync(database, "", { mode: 0o600 });
  }
  clearLeftovers(home);
  const fresh = temporaryFor(database);
  const claim = claimDamaged(database);
  let pages: DatabasePages | undefined;
  try {
    let repaired: Repaired;
    try {
      pages = new DatabasePages(database);
      repaired = rebuildInto(fresh, pages, home, backup);
      repaired.damaged ||= !claim.isSound();
    } finally {
      claim.close();
      pages?.close();
    }
    return repaired.damaged ? { ...repaired, kept: replaceDamaged(database, fresh) } : repaired;
  } finally {
    removeDatabase(fresh);
  }
}

function describe({ table, saved, from_backup }: TableReport): string {
  return `${table}: ${counted(saved, "row")} saved${from_backup > 0 ? `, and ${from_backup} taken from the backup` : ""}`;
}

export async function repairHome({ json }: { json?: boolean }): Promise<void> {
  requireLocal("spine repair");
  await stopHub({ ifUnused: true });
  const home = locateHome();
  const repaired = repair(home);
  if (json) {
    printJson({ ...repaired });
    return;
  }
  const { damaged, rows, unplaced, backup, kept, notes } = repaired;
  const tables = repaired.tables.filter(({ table }) => !isDisposable(table));
  const filled = tables.some(({ from_backup }) => from_backup > 0);
  const lines = [
    `Repaired ${home.database}: ${counted(rows, "row")} saved.`,
    tables.length === 0 ? "None of your data was lost." : "Parts of these tables could not be read:",
    ...tables.map((table) => `- ${describe(table)}`),
    filled && `The backup is ${backup}. What was written to those parts after it is lost.`,
    tables.length > 0 && !filled && "No backup holds rows of those parts. Any that were on the damaged pages are lost.",
    unplaced > 0 && `${counted(unplaced, "row")} could be read but fit more than one table, and were left out.`,
    ...notes,
    `The damaged file is kept as ${kept}. Delete it once you have checked your data: erasing does not reach it.`,
  ];
  print(damaged ? lines.filter(Boolean).join("\n") : `${home.database} is sound. Nothing was changed.`);
}
