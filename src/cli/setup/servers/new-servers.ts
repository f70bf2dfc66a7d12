import { existsSync } from "node:fs";
import { holdsOnlyOptions, replaceReferences } from "../../../core/config/wrapped.ts";
import { createFetch } from "../../../hosts/node/network/outbound-fetch.ts";
import { projectAt, realPath } from "../../../hosts/node/projects/project.ts";
import { SECOND } from "../../../lib/clock.ts";
import { type JsonObject, mapStrings } from "../../../lib/json/json.ts";
import type { VaultFeature } from "../../../modules/security/index.ts";
import type { Client, EntryFormat, ListedServer, Restriction } from "../../clients/client.ts";
import { configEntryOf, UntranslatableEntryError } from "../../clients/config-entry.ts";
import { same } from "../../clients/documents/config-drafts.ts";
import { type Launch, launchOf, toolListsOf } from "../../clients/entries.ts";
import { installedClients, restrictionsOn, serversOf, switchedOff } from "../../clients/index.ts";
import { runsSpine, serverLaunchOf } from "../../clients/spine-entry.ts";
import { withHub } from "../../hub-client/with-hub.ts";
import { forwardsOf, inheritedBy, shellKeys, withForwards } from "../install/inherited-variables.ts";
import type { Slot } from "../plan/records.ts";
import { describeSlot, ifReadable, type SetupPlan } from "../plan/setup-plan.ts";
import { addFirstRule } from "./policy.ts";

// A key can stand in any argument, value or part of a URL, so only what is known to be harmless is shown.
const HARMLESS_ARGUMENT =
  /^(-[a-z]|--[a-z-]+|run|mcp|@[a-z-]+\/[\w.@-]+|mcp-[a-z-]+|[a-z-]+-mcp|(?!.*:\/\/)[^=]+\.(js|mjs|ts|py))$/;

/** One line about an entry that holds none of its keys. */
export function describeEntry({ command: [command, ...args] = [], url, env, headers }: Launch): string {
  const shown = (word: unknown): string => (HARMLESS_ARGUMENT.test(String(word)) ? String(word) : "…");
  const program = existsSync(String(command)) ? command : String(command).replace(/\s.*/s, " …");
  const origin = URL.canParse(String(url)) ? new URL(String(url)).origin : "a URL";
  const target = command ? [program, ...args.map(shown)].join(" ") : origin;
  const names = Object.keys({ ...env, ...headers });
  return names.length > 0 ? `${target} (with ${names.join(", ")})` : target;
}

export function withVault<T>(work: (vault: VaultFeature) => Promise<T>): Promise<T> {
  return withHub(({ hub }) => work(hub.vault), { reportConfig: false });
}

const PROBE_MS = 2 * SECOND;
const UNAUTHORIZED = 401;

/** Answers are cached, since a change is planned twice, to show it and to make it, and both plans must agree. */
const answers = new Map<string, Promise<boolean>>();

async function probe(url: string, type: unknown): Promise<boolean> {
  const response = await createFetch(process.env)(url, {
    headers: { accept: "application/json, text/event-stream", "content-type": "application/json" },
    signal: AbortSignal.timeout(PROBE_MS),
    ...(type !== "sse" && { method: "POST", body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' }),
  });
  await response.body?.cancel();
  return response.status === UNAUTHORIZED;
}

/** Whether an entry with no credentials is asked for a sign-in. A client's OAuth leaves no trace in its entry. */
async function needsSignIn({ url, headers, type, disabled }: JsonObject): Promise<boolean> {
  const signed = Object.keys(headers ?? {}).some((name) => /auth|key|token|secret|cookie/i.test(name));
  if (typeof url !== "string" || url.includes("${") || signed || disabled) return false;
  const answer = answers.get(url) ?? probe(url, type).catch(() => false);
  answers.set(url, answer);
  return answer;
}

/** Servers of one client or file that are to enter Spine's config. */
export interface Source {
  title: string;
  /** This suffix is added to a name that is taken. */
  id: string;
  /** The client whose rules apply. A file that lies where no client keeps it has none. */
  client?: Client;
  formatOf(server: ListedServer): EntryFormat | undefined;
  /** All of its servers, wanted or not. */
  servers: ListedServer[];
}

export interface AddedServer {
  server: ListedServer;
  slot: Slot;
  /** False when Spine had the same entry already. */
  created: boolean;
}

/** Whether a slot can take an entry: it is empty, has only options for a wrapped server, or has that very server. */
export function isFree(plan: SetupPlan, slot: Slot, entry: JsonObject): boolean {
  const present = plan.entry(slot);
  return present === undefined || holdsOnlyOptions(present) || plan.holds(slot, entry);
}

/** Writes a server into a free slot, and says whether it is new there. */
export function addServer(plan: SetupPlan, slot: Slot, entry: JsonObject): boolean {
  const [present = {}, created] = [plan.entry(slot), !plan.holds(slot, entry)];
  const confined = entry.sandbox && !present.sandbox ? { sandbox: entry.sandbox } : {};
  plan.addEntry(slot, created ? { ...entry, ...present, ...confined } : withForwards(present, forwardsOf(entry)));
  if (created) addFirstRule(plan, slot);
  return created;
}

/** The rules that a call through Spine's entry would get round. Being asked about every tool covers Spine's too. */
function rulesOn(plan: SetupPlan, client: Client, server: ListedServer, carried: JsonObject): Restriction[] {
  const isCarried = same(toolListsOf(server.raw), toolListsOf(carried));
  const rules = isCarried
    ? (client.restrictions?.(server, plan.place) ?? [])
    : restrictionsOn(client, server, plan.place);
  const general = restrictionsOn(client, { ...server, name: "spine", raw: {} }, plan.place);
  return rules.filter(
    ({ effect, text, file }) =>
      effect === "deny" ||
      !general.some((rule) => rule.text === text && rule.file === file && rule.covers("tool_call")),
  );
}

/** Every client of Spine sees every server in its config, so each client's rules for the same server count. */
function ruleAgainst(
  plan: SetupPlan,
  { client }: Source,
  server: ListedServer,
  carried: JsonObject,
): Restriction | undefined {
  const targetOf = ({ raw }: ListedServer): unknown => {
    const { command, url } = serverLaunchOf(raw);
    return mapStrings([command, url], (text) =>
      replaceReferences(text, (name) => plan.before.secrets.get(name) ?? name),
    );
  };
  const { file, project } = server.list;
  const isTwin = (twin: ListedServer): boolean =>
    twin.list.file !== file &&
    (!project || !twin.list.project || twin.list.project === project) &&
    same(targetOf(twin), targetOf(server));
  const borrowed = installedClients(plan.place).flatMap(
    (other) =>
      ifReadable(() =>
        serversOf(other, plan.place)
          .filter(isTwin)
          .flatMap((twin) => rulesOn(plan, other, twin, carried)),
      ) ?? [],
  );
  return [...(client ? rulesOn(plan, client, server, carried) : []), ...borrowed][0];
}

/** The entry that a server would have in Spine's config, or why it would be looser or broken there. */
async function entryOrObstacle(
  plan: SetupPlan,
  source: Source,
  server: ListedServer,
  options: Options,
): Promise<JsonObject | string> {
  const { client } = source;
  const { name, raw, list } = server;
  const launch = launchOf(raw);
  if (runsSpine(launch.command ?? [], "mcp")) return "it is Spine itself";
  if (plan.unboundIn(launch).length > 0)
    return "its keys were stored for another command, which `spine install` can allow";
  let entry: JsonObject;
  try {
    entry = configEntryOf(server, source.formatOf(server));
  } catch (error) {
    if (error instanceof UntranslatableEntryError) return error.message;
    throw error;
  }
  if (list.project !== undefined && projectAt(list.project).folder !== realPath(list.project))
    return "it is for one folder of a repository, and Spine would offer it in all of it";
  if (client?.projectFor && !client.projectFor(list) && JSON.stringify(raw).includes("${workspaceFolder}"))
    return `it needs the open folder, which ${client.title} would not tell Spine`;
  const rule = ruleAgainst(plan, source, server, options.isCopy ? raw : {});
  if (rule) return `a rule in ${rule.file} names it (${rule.text}), and would no longer hold`;
  const filter = client?.commandFilter?.(server, plan.place);
  if (filter) return `${filter} limits which servers may run`;
  const off = client && !entry.disabled && switchedOff(client, server, plan.place);
  if (off) return off;
  if (!options.dryRun && (await needsSignIn(entry))) return "it asks for a sign-in, which the client holds";
  return client && client.environment !== "standard"
    ? withForwards(entry, inheritedBy(name, entry, plan.place.env))
    : entry;
}

function slotFor(plan: SetupPlan, { id, servers }: Source, server: ListedServer, entry: JsonObject): Slot {
  const project = server.list.project && plan.projectKey(server.list.project);
  // A project's server may hide a general one of the same source, as it did there, but not someone else's.
  const hidesOnPurpose = servers.some((other) => other !== server && other.name === server.name);
  const rivals = (name: string): Slot[] =>
    plan
      .slots()
      .filter(
        (slot) => slot.name === name && (slot.project === project || (!hidesOnPurpose && (!project || !slot.project))),
      );
  const fits = (name: string): boolean =>
    plan.holds({ name, project }, entry) || rivals(name).every((slot) => isFree(plan, slot, entry));
  let name = server.name;
  for (let count = 1; !fits(name); count++) name = `${server.name}-${id}${count > 1 ? `-${count}` : ""}`;
  return { name, project };
}

interface Options {
  dryRun?: boolean;
  /** The source keeps its entry, whose lists of tools go with the copy rather than counting as rules. */
  isCopy?: boolean;
  /** The caller's own reason to leave a server out. */
  reasonToSkip(server: ListedServer): string | undefined;
  skipped(server: ListedServer, reason: string): void;
}

/** Puts each of a source's servers that can go there into Spine's config, under `ask_writes`. */
export async function addToConfig(
  plan: SetupPlan,
  source: Source,
  wanted: ListedServer[],
  options: Options,
): Promise<AddedServer[]> {
  const verdicts = new Map(
    await Promise.all(
      wanted.map(
        async (server) =>
          [server, options.reasonToSkip(server) ?? (await entryOrObstacle(plan, source, server, options))] as const,
      ),
    ),
  );
  const admitted: AddedServer[] = [];
  for (const [server, verdict] of verdicts) {
    // Where a project's entry hides a general one, taking only one of the two would change which is used.
    const tied = source.servers.some(
      (other) =>
        other.name === server.name &&
        !other.list.project !== !server.list.project &&
        typeof verdicts.get(other) !== "object",
    );
    if (typeof verdict === "string") options.skipped(server, verdict);
    else if (tied) options.skipped(server, "another entry of that name stays, and one hides the other");
    else {
      const slot = slotFor(plan, source, server, verdict);
      admitted.push({ server, slot, created: addServer(plan, slot, verdict) });
    }
  }
  return admitted;
}

export function describeAddedServers(plan: SetupPlan, { server, slot }: AddedServer): string {
  const entry = plan.entry(slot) ?? {};
  const renamed = slot.name === server.name ? "" : `"${server.name}" as `;
  return `${renamed}${describeSlot(slot)}${entry.disabled ? ", switched off" : ""}: ${describeEntry(launchOf(entry))}`;
}

/** Tells the user what changes for the servers that were added to Spine's config. */
export function recordAddedServers(plan: SetupPlan, { title, client }: Source, admitted: AddedServer[]): void {
  if (admitted.length === 0) return;
  const text =
    "Through Spine, its policy replaces the client's rules and switches for these servers: reads run, and writes ask. Every client of Spine can reach them.";
  plan.say(title, "note", text);
  const config = JSON.stringify(plan.drafts.get(plan.home.config));
  const left = shellKeys(plan.place.env).filter((name) => !new RegExp(`\\$\\{(env:)?${name}\\b`).test(config));
  if (left.length === 0 || client?.environment !== "all" || !admitted.some(({ server }) => server.raw.command)) return;
  const advice = `If one needs it, add "env": {"NAME": "\${NAME}"} to its entry.`;
  plan.say(title, "note", `No server in Spine's config gets your shell's ${left.join(", ")}. ${advice}`);
}
