import type { Command } from "commander";
import { referencesIn } from "../../../core/config/wrapped.ts";
import { locateHome } from "../../../hosts/node/home.ts";
import { isObject } from "../../../lib/json/json.ts";
import type { Client, ListedServer } from "../../clients/client.ts";
import { type Draft, formatOf, same, withoutMark } from "../../clients/documents/config-drafts.ts";
import { hookCommands, removeHooks } from "../../clients/hooks.ts";
import { CLIENTS, clientNamed, listsOf, pathOf, serversIn } from "../../clients/index.ts";
import { isTracked } from "../../clients/paths.ts";
import { spineEntryOf, wrapsServer } from "../../clients/spine-entry.ts";
import { stopHub } from "../../hub/control.ts";
import { warn } from "../../output.ts";
import { installedService } from "../../service/install.ts";
import { apply, type ChangeFlags, readableClients } from "../plan/apply.ts";
import { earlierVersions } from "../plan/backups.ts";
import type { AddedRules } from "../plan/records.ts";
import { describeSlot, ifReadable, type SetupPlan } from "../plan/setup-plan.ts";
import { withdrawRules } from "../servers/policy.ts";
import { stopReadingChats } from "./chats.ts";
import { allowRules, commandsForPeople, removeRules } from "./client-rules.ts";
import { endMove, lostMoves, reasonToStayInSpine, restoredEntry, restoreToClient } from "./unhide.ts";
import { unwrap } from "./wrap.ts";

/** A client's servers in its own files, in this project's, and in every project's that Spine has edited. */
function serversEverywhere({ place, record, records }: SetupPlan, client: Client): ListedServer[] {
  const moved = (records.released ?? []).flatMap(({ from }) => from.list.project ?? []);
  const lists = [place.project, ...record.projects, ...moved].flatMap((project) =>
    listsOf(client, { ...place, project }),
  );
  const distinct = new Map(lists.map((list) => [[list.file, ...list.path].join("\0"), list]));
  // Another project's file that does not parse must not stop this.
  return [...distinct.values()].flatMap((list) => ifReadable(() => serversIn(list, place)) ?? []);
}

function mayEdit(plan: SetupPlan, client: Client, file: string, task: string): boolean {
  const tracked = isTracked(file);
  if (tracked) plan.say(client.title, "fail", `${file} is tracked by git, so ${task} yourself.`);
  return !tracked;
}

/** `inSpine` is the name by which the config knows the server. */
function noteLostSandbox(plan: SetupPlan, { title }: Client, name: string, inSpine: string): void {
  if (plan.slots().some((slot) => slot.name === inSpine && plan.entry(slot)?.sandbox))
    plan.say(title, "note", `"${name}" loses its sandbox: ${title} will start it with all of your rights.`, name);
}

async function restoreHidden(plan: SetupPlan, client: Client): Promise<void> {
  const moves = [...plan.moves().filter((move) => move.client === client.id), ...(await lostMoves(plan, client))];
  for (const move of moves) {
    const { name, list } = move.from;
    const reason = reasonToStayInSpine(plan, move);
    if (reason) {
      plan.say(
        client.title,
        isTracked(list.file) ? "fail" : "keep",
        `${describeSlot(move.to)} stays in Spine: ${reason}.`,
        name,
      );
      continue;
    }
    const server = restoredEntry(plan, client, move);
    restoreToClient(plan, move, server.raw);
    await unwrap(plan, client, server, true);
    plan.say(client.title, "restore", `"${name}" in ${list.file}`, name);
    noteLostSandbox(plan, client, name, move.to.name);
    const isWhole = Object.keys(server.edits).length === 0;
    endMove(plan, isWhole ? move : Object.assign(move, { created: false }));
    if (!isWhole)
      plan.say(
        client.title,
        "note",
        `${describeSlot(move.to)} stays in Spine too: it has edits there that ${client.title} cannot take.`,
      );
    plan.unwrapped.push(move.to.name);
  }
}

/** The rules that `install` recorded or, where that record is gone, those that it would add. */
function rulesOf(plan: SetupPlan, client: Client, own: ListedServer[], commands: string[]): AddedRules[] {
  const { record, place, home } = plan;
  const recorded = record.guards.filter((rules) => rules.client === client.id);
  if (recorded.length > 0 || own.length === 0) return recorded.reverse();
  const sets = [
    ...own.flatMap((server) => allowRules(client, server, place)),
    ...(client.guards?.(commands, home.folder, place) ?? []),
  ];
  return sets.map((set) => ({ ...set, client: client.id, depth: 0 }));
}

async function planClient(plan: SetupPlan, client: Client, commands: string[]): Promise<void> {
  const { drafts, record, place } = plan;
  const own: ListedServer[] = [];
  let elsewhere = false;
  for (const server of serversEverywhere(plan, client)) {
    const { name, list, raw } = server;
    const entry = spineEntryOf(raw);
    if (!entry) {
      // An earlier run may have left a reference whose key could not be read then.
      if (referencesIn(JSON.stringify(raw)).length > 0 && !isTracked(list.file)) await unwrap(plan, client, server);
    } else if (!record.homes.includes(entry.home)) {
      elsewhere ||= name === "spine";
      plan.say(
        client.title,
        "keep",
        `"${name}" uses another home. To take it out, run this again with SPINE_HOME=${entry.home}.`,
        name,
      );
    } else if (!mayEdit(plan, client, list.file, `take Spine out of "${name}"`)) continue;
    else if (wrapsServer(entry)) {
      plan.say(client.title, "unwrap", `"${name}" in ${list.file}`, name);
      await unwrap(plan, client, server);
      noteLostSandbox(plan, client, name, entry.name);
      plan.unwrapped.push(entry.name);
    } else own.push(server);
  }
  for (const rules of rulesOf(plan, client, own, commands)) {
    if (!mayEdit(plan, client, rules.file, "take Spine's rules out")) continue;
    const [before, text] = [drafts.get(rules.file), `Spine's rules from ${rules.file}`];
    removeRules(place, rules);
    record.guards = record.guards.filter((other) => other !== rules);
    if (drafts.get(rules.file) !== before && plan.steps.at(-1)?.text !== text) plan.say(client.title, "remove", text);
  }
  for (const server of own) {
    drafts.remove(server.list.file, pathOf(server));
    plan.say(client.title, "remove", `"${server.name}" from ${server.list.file}`);
  }
  await restoreHidden(plan, client);
  if (!client.hooks || elsewhere || !ifReadable(() => hookCommands(client, place).length)) return;
  const file = client.hooks.file(place);
  if (!mayEdit(plan, client, file, "take Spine's hooks out")) return;
  removeHooks(client.hooks, place);
  plan.say(client.title, "remove", `Spine's hooks from ${file}`);
}

/** What a file's value means: an empty section says nothing, and only in opencode's rules does the order count. */
function meaningOf(value: unknown, path: string[] = []): unknown {
  if (Array.isArray(value) && value.length === 0 && path[0] === "hooks") return undefined;
  if (!isObject(value)) return value ?? undefined;
  const pairs = Object.entries(value)
    .map(([key, item]) => [key, meaningOf(item, [...path, key])])
    .filter(([, item]) => item !== undefined);
  if (pairs.length === 0) return undefined;
  return path.includes("permission") ? pairs : Object.fromEntries(pairs);
}

/** Gives a file the very bytes of a backup that says the same, and deletes one that only Spine had written in. */
async function restoreBytes(plan: SetupPlan, { file, text = "", value }: Draft): Promise<void> {
  const commentsIn = (one: string): string[] => formatOf(file).comments(withoutMark(one)).sort();
  const indentOf = (one: string): string | undefined => /^\s*\{(\r?\n[ \t]*)"/.exec(one)?.[1];
  const [meaning, comments] = [meaningOf(value), commentsIn(text)];
  const original = (await earlierVersions(plan, file)).find(
    (version) =>
      same(meaningOf(version.value), meaning) &&
      same(commentsIn(version.text), comments) &&
      (indentOf(version.text) ?? indentOf(text)) === (indentOf(text) ?? indentOf(version.text)),
  );
  // A file of hooks may need a version, which alone says nothing.
  const isEmpty = meaning === undefined || same(meaning, { version: 1 });
  if (original || (isEmpty && comments.length === 0)) plan.drafts.replace(file, original?.text);
}

/** `spine uninstall`. */
export async function uninstall(name: string | undefined, flags: ChangeFlags, program: Command): Promise<void> {
  const clients = name === undefined ? [...CLIENTS] : [clientNamed(name)];
  const fill = async (plan: SetupPlan): Promise<void> => {
    Object.assign(plan, { direction: "out", restoring: true });
    for (const client of readableClients(plan, clients)) await planClient(plan, client, commandsForPeople(program));
    if (name === undefined) ifReadable(() => stopReadingChats(plan));
    for (const draft of plan.drafts.changed()) if (draft.file !== plan.home.config) await restoreBytes(plan, draft);
    const left = CLIENTS.flatMap((client) => ifReadable(() => serversEverywhere(plan, client)) ?? []);
    const inUse = left.map(({ raw }) => spineEntryOf(raw)?.name);
    plan.unwrapped = [...new Set(plan.unwrapped)].filter((server) => !inUse.includes(server));
    for (const server of plan.unwrapped) ifReadable(() => withdrawRules(plan, server));
  };
  const home = locateHome();
  await apply(fill, flags, `Restart the client. Spine's sessions, memories and vault stay in ${home.folder}.`);
  // A service may have other users than this machine's clients.
  const service = name === undefined && installedService(home);
  if (service) warn(`The hub is still installed as ${service.title}. \`spine service uninstall\` removes that.`);
  // On Windows a running hub would keep npm from removing the program.
  if (name === undefined && !flags.dryRun) await stopHub({ ifUnused: true });
}
