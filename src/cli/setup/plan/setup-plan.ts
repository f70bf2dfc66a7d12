import { existsSync } from "node:fs";
import { PlannedSecrets, readSecrets, type Secrets } from "../../../core/config/planned-secrets.ts";
import { commandWords, referencesIn } from "../../../core/config/wrapped.ts";
import type { Home } from "../../../hosts/node/home.ts";
import { type LocalHub, openHub } from "../../../hosts/node/local-hub.ts";
import { projectAt } from "../../../hosts/node/projects/project.ts";
import { isObject, type JsonObject } from "../../../lib/json/json.ts";
import type { VaultFeature } from "../../../modules/security/index.ts";
import type { Client, ClientContext } from "../../clients/client.ts";
import { type ConfigDrafts, same } from "../../clients/documents/config-drafts.ts";
import type { Launch } from "../../clients/entries.ts";
import { CLIENTS, currentContext } from "../../clients/index.ts";
import { type Launcher, launcherFor } from "../../clients/launcher.ts";
import { withoutForwards } from "../install/inherited-variables.ts";
import {
  type Move,
  type Records,
  readRecords,
  type SetupRecord,
  type Slot,
  sameSlot,
  type Version,
} from "./records.ts";

/** One thing that a command does, or leaves undone. Its text holds no key. */
export interface Step {
  action:
    | "add"
    | "wrap"
    | "unwrap"
    | "hide"
    | "copy"
    | "restore"
    | "remove"
    | "vault"
    | "policy"
    | "keep"
    | "note"
    | "fail";
  client?: string;
  server?: string;
  text: string;
}

/** The vault as it is before the change. A command that needs it throws `fault`, and the others go on without. */
interface VaultState {
  vault?: VaultFeature;
  secrets: Secrets;
  fault?: unknown;
}

export const sectionOf = (project: string | undefined): string[] =>
  project === undefined ? [] : ["projects", project];

const pathOf = ({ name, project }: Slot): string[] => [...sectionOf(project), "mcpServers", name];

export const describeSlot = ({ name, project }: Slot): string =>
  `"${name}"${project === undefined ? "" : ` for ${project}`}`;

/** What another client's files say, or nothing when they cannot be read: that client cannot use them either. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A change to config.json, the vault and clients' files, worked out in memory. */
export class SetupPlan {
  readonly drafts: ConfigDrafts;
  readonly steps: Step[] = [];
  readonly keyring: PlannedSecrets;
  readonly record: SetupRecord;
  readonly launcher: Launcher;
  /** The entries that it adds to, or changes in, config.json. */
  readonly added: Slot[] = [];
  /** The commands that it lets have a secret. */
  readonly bindings: { secret: string; words: string[] }[] = [];
  /** The names of the servers that no client wraps any more. */
  unwrapped: string[] = [];
  /** The backups of each file, once they have been read. */
  readonly versions = new Map<string, Version[]>();
  /** `in`: clients will start Spine. `out`: Spine is being taken away, which must work whatever state the home is in. */
  direction: "in" | "out" | undefined;
  /** Servers leave config.json for a client, so the client's file is written first. */
  restoring = false;
  /** The user has said that the current project's own files can be trusted. */
  trustsProject = false;

  constructor(
    readonly home: Home,
    readonly place: ClientContext,
    readonly records: Records,
    readonly before: VaultState,
  ) {
    this.drafts = place.drafts;
    this.keyring = new PlannedSecrets(before.secrets, existsSync);
    this.record = structuredClone(records.record);
    this.launcher = launcherFor(home);
  }

  say(client: string, action: Step["action"], text: string, server?: string): void {
    this.steps.push({ action, client, server, text });
  }

  /** A client that keeps no record which Spine can read is taken to trust what the user has trusted elsewhere. */
  trusts(client: Client | undefined, folder: string): boolean {
    if (this.trustsProject && folder === this.place.project) return true;
    if (client?.trusts) return client.trusts(folder, this.place);
    return (
      this.record.projects.includes(folder) ||
      CLIENTS.some(({ trusts }) => ifReadable(() => trusts?.(folder, this.place)))
    );
  }

  /** Notes that a project's own file is edited, so that `uninstall` finds it from anywhere. */
  noteProject({ inProject, project }: Move["from"]["list"]): void {
    if (inProject && project && !this.record.projects.includes(project)) this.record.projects.push(project);
  }

  /** The secrets that a server refers to, and that were not stored for its command. */
  unboundIn(launch: Launch): string[] {
    const words = commandWords(launch);
    return [...new Set(referencesIn(JSON.stringify(launch)))].filter(
      (secret) =>
        !this.bindings.some((binding) => same(binding, { secret, words })) &&
        !ifReadable(() => this.before.vault?.bindings.allows(secret, words)),
    );
  }

  /** The servers that were taken out of clients. Those of release 0.1.0 count for as long as their claims stand. */
  moves(): Move[] {
    const standing = (move: Move): boolean => this.claimOf(move) !== undefined;
    return [...this.record.hidden, ...(this.records.released ?? []).filter(standing)];
  }

  claimOf({ client, from, to }: Move): SetupRecord["claims"][number] | undefined {
    return this.record.claims.find(
      ({ slot, source, name }) => source === client && name === from.name && sameSlot(slot, to),
    );
  }

  forget(move: Move): void {
    const claim = this.claimOf(move);
    this.record.claims = this.record.claims.filter((other) => other !== claim);
    this.record.hidden = this.record.hidden.filter((other) => other !== move);
  }

  /** The keys of `projects` in config.json. */
  projects(): string[] {
    return Object.keys(this.drafts.object(this.home.config, ["projects"]));
  }

  /** Every entry in config.json. */
  slots(): Slot[] {
    return [undefined, ...this.projects()].flatMap((project) =>
      Object.keys(this.drafts.object(this.home.config, [...sectionOf(project), "mcpServers"])).map((name) => ({
        name,
        project,
      })),
    );
  }

  /** The key that config.json has, or will have, for a folder's project. */
  projectKey(folder: string): string {
    const { id } = projectAt(folder);
    return this.projects().find((key) => projectAt(key).id === id) ?? id;
  }

  entry(slot: Slot): JsonObject | undefined {
    const entry = this.drafts.get(this.home.config, pathOf(slot));
    return entry === undefined || isObject(entry) ? entry : {};
  }

  /** Whether a slot has this server, wherever its keys are kept, and also if it has been given a sandbox since. */
  holds(slot: Slot, entry: JsonObject): boolean {
    const present = this.entry(slot);
    const meaning = (one: JsonObject): JsonObject => withoutForwards(this.keyring.reveal(one));
    const confined = present?.sandbox ? { sandbox: present.sandbox, ...entry } : entry;
    return present !== undefined && same(meaning(present), meaning(confined));
  }

  /** Every entry enters config.json here, and leaves its keys to the vault. */
  addEntry(slot: Slot, entry: JsonObject): void {
    const guarded = this.keyring.protect(slot.name, entry);
    if (same(this.entry(slot), guarded)) return;
    this.drafts.set(this.home.config, pathOf(slot), guarded);
    if (!this.added.some((other) => sameSlot(other, slot))) this.added.push(slot);
  }

  /** Takes an entry out or, given the options that a wrapped server of its name is to keep, leaves only those. */
  removeEntry(slot: Slot, options: JsonObject = {}): void {
    if (Object.keys(options).length > 0) this.drafts.set(this.home.config, pathOf(slot), options);
    else this.drafts.remove(this.home.config, pathOf(slot));
    this.record.claims = this.record.claims.filter((claim) => !sameSlot(claim.slot, slot));
    this.record.hidden = this.record.hidden.filter(({ to }) => !sameSlot(to, slot));
  }
}

export type Fill = (plan: SetupPlan) => void | Promise<void>;

/** Works out a change, and writes nothing. */
export async function makePlan(home: Home, fill: Fill): Promise<SetupPlan> {
  const before: VaultState = { secrets: new Map() };
  let local: LocalHub | undefined;
  try {
    // Opening a hub would create the home.
    local = existsSync(home.database) ? openHub({ logLevel: "error" }) : undefined;
    if (local) Object.assign(before, { secrets: await readSecrets(local.hub.vault), vault: local.hub.vault });
  } catch (fault) {
    before.fault = fault;
  }
  try {
    const place = currentContext();
    const plan = new SetupPlan(home, place, await readRecords(home, place.userHome, before.vault), before);
    await fill(plan);
    return plan;
  } finally {
    await local?.close();
  }
}
