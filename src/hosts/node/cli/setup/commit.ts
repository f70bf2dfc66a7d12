import { accessSync, constants, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { loadConfig } from "../../../../core/config/load.ts";
import { messageOf, SpineError } from "../../../../core/errors.ts";
import type { Draft } from "../../clients/documents/drafts.ts";
import { isTracked } from "../../clients/git-tracked.ts";
import { readText, writeAtomically } from "../../files.ts";
import { type Home, prepareHome } from "../../home.ts";
import { backupsOf, type Kept } from "./backups.ts";
import { Plan } from "./plan.ts";
import { settlePolicy } from "./policy.ts";
import { changedLedger, changedMoves, readRecords } from "./records.ts";
import { withVault } from "./with-vault.ts";

const LOCK_WAIT_MS = 30_000;

/** SQLite's lock on an empty file, because the system frees it when a process is killed. */
async function exclusively<T>(home: Home, work: () => Promise<T>): Promise<T> {
  prepareHome(home);
  const file = join(home.folder, "config.lock");
  writeFileSync(file, "", { flag: "a", mode: 0o600 });
  const lock = new Sqlite(file, { timeout: LOCK_WAIT_MS });
  try {
    lock.exec("BEGIN IMMEDIATE");
    return await work();
  } finally {
    lock.close();
  }
}

function checkUntracked({ file }: Draft): void {
  if (!isTracked(file)) return;
  throw new SpineError("denied", `${file} is tracked by git, so Spine does not edit it.`, {
    hint: "Edit it yourself, or stop tracking it. Nothing was changed.",
  });
}

function checkWritable({ file, before }: Draft): void {
  try {
    if (before !== undefined) accessSync(file, constants.W_OK);
  } catch (error) {
    throw new SpineError("denied", `${file} is read-only (${messageOf(error)}).`, { hint: "Nothing was changed." });
  }
}

/** Servers put into a config that Spine refuses as a whole would be out of reach. */
function checkUsable({ file, text }: Draft): void {
  const problem = loadConfig(text).problems.find(({ effect }) => effect === "file");
  if (!problem) return;
  throw new SpineError("validation", `${file} cannot be used: ${problem.message}`, {
    hint: "Mend it, then try again; `spine doctor` gives the line. Nothing was changed.",
  });
}

function write({ file, before, text }: Draft): void {
  // Clients and editors do not take the lock.
  if (readText(file) !== before) {
    throw new SpineError("conflict", `Another program has just changed ${file}.`, { hint: "Run the command again." });
  }
  if (text === "" && file.endsWith(".rules")) rmSync(file);
  else writeAtomically(file, text);
}

/** Stores the plan's keys, and encrypts the files that hold any. */
async function secure({ keyring }: Plan, files: Kept[]): Promise<void> {
  const sealed = files.filter((file) => file.sealed);
  if (keyring.added.size === 0 && sealed.length === 0) return;
  await withVault(async (vault) => {
    await keyring.store(vault);
    for (const file of sealed) file.text = await vault.seal(file.text);
  });
}

/** Works out a change, and writes nothing. */
export async function preview(home: Home, fill: (plan: Plan) => void): Promise<Plan> {
  const plan = new Plan(home, await readRecords(home));
  fill(plan);
  const names = [...plan.keyring.added.keys()];
  for (const name of names) plan.steps.push({ action: "vault", client: "Spine", text: `a key, as \${secret:${name}}` });
  if (names.length > 0 && process.env.SPINE_VAULT_KEY) {
    const text = "If the vault's key is SPINE_VAULT_KEY, each client must start Spine with that variable too.";
    plan.steps.push({ action: "note", client: "Spine", text });
  }
  settlePolicy(plan);
  return plan;
}

interface Committed {
  plan: Plan;
  backups: string[];
}

/**
 * Makes a plan while no other Spine can, and writes it. A key is in the vault before an entry names it, and a server is
 * in its new place before it leaves the old one, so a crash leaves it in both, and a rerun finishes the job.
 */
export function commit(home: Home, fill: (plan: Plan) => void, approve?: (plan: Plan) => void): Promise<Committed> {
  return exclusively(home, async () => {
    const plan = await preview(home, fill);
    approve?.(plan);
    const changed = plan.drafts.changed();
    const config = changed.filter(({ file }) => file === home.config);
    const clients = changed.filter(({ file }) => file !== home.config);
    clients.forEach(checkUntracked);
    changed.forEach(checkWritable);
    if (plan.added.length + plan.moved.length > 0) config.forEach(checkUsable);
    const [backups, moves] = [backupsOf(home, clients, plan.keyring), changedMoves(plan)];
    await secure(plan, [...backups, ...moves]);
    const keep = ({ path, text }: Kept): void => writeAtomically(path, text);
    backups.forEach(keep);
    const stages = [
      (): void => moves.forEach(keep),
      (): void => config.forEach(write),
      // A rule that is recorded but not written would pass for one that the user has deleted.
      (): void => changedLedger(plan).forEach(keep),
      (): void => clients.forEach(write),
    ];
    for (const stage of plan.restoring ? stages.reverse() : stages) stage();
    return { plan, backups: backups.map(({ path }) => path) };
  });
}
