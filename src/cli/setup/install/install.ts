import type { Command } from "commander";
import { SpineError, toSpineError } from "../../../core/errors.ts";
import { realPath } from "../../../hosts/node/projects/project.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { Client, ListedServer, ServerList } from "../../clients/client.ts";
import { same } from "../../clients/documents/config-drafts.ts";
import { forwarding, launchOf, omit } from "../../clients/entries.ts";
import { hookCommands, setHooks } from "../../clients/hooks.ts";
import {
  clientNamed,
  currentContext,
  installedClients,
  listsOf,
  NAME_A_CLIENT,
  pathOf,
  serversIn,
  serversOf,
  switchedOff,
} from "../../clients/index.ts";
import { isTracked } from "../../clients/paths.ts";
import { namedHome, spineEntryOf, wrapsServer } from "../../clients/spine-entry.ts";
import { confirm } from "../../questions.ts";
import { apply, type ChangeFlags, readableClients } from "../plan/apply.ts";
import { ifReadable, type SetupPlan } from "../plan/setup-plan.ts";
import { planChats, readChats, wantsChats } from "./chats.ts";
import { addRules, allowRules, commandsForPeople } from "./client-rules.ts";
import { convert } from "./convert.ts";
import { hide } from "./hide.ts";
import { reasonToLeave, reasonToStayDirect, startingSpine, wrap } from "./wrap.ts";

export interface InstallFlags extends ChangeFlags {
  wrap?: boolean;
  /** `--no-move` is the earlier name of `--no-wrap`. */
  move?: boolean;
  hide?: string[] | true;
  hooks?: boolean;
  chats?: boolean;
}

const SYNCED_FOLDER = /[\\/](Dropbox|OneDrive|iCloud ?Drive|Mobile Documents|CloudStorage|Google Drive|Nextcloud)\b/i;

/** The entry in a list that is Spine's own: the one for this home or, failing that, the one named `spine`. */
function ownEntryIn(plan: SetupPlan, list: ServerList): ListedServer | undefined {
  const plain = serversIn(list, plan.place).filter(({ raw }) => spineEntryOf(raw) && !spineEntryOf(raw)?.name);
  const isForThisHome = ({ raw }: ListedServer): boolean => plan.record.homes.includes(spineEntryOf(raw)?.home ?? "");
  return plain.find(isForThisHome) ?? plain.find(({ name }) => name === "spine");
}

/** Adds Spine's own entry to a list. One that is there already keeps its name, and whatever the user has added to it. */
function connect(plan: SetupPlan, client: Client, list: ServerList): ListedServer | undefined {
  const { drafts, place, home } = plan;
  const present = ownEntryIn(plan, list);
  const name = present?.name ?? (drafts.get(list.file, [...list.path, "spine"]) === undefined ? "spine" : "spine-hub");
  const [current, was] = [{ ...client.ownFields, ...present?.raw }, present && spineEntryOf(present.raw)];
  const project = was?.project ?? client.projectFor?.(list);
  const variables = { ...client.ownEnv?.(place), ...launchOf(present?.raw ?? {}).env };
  const env = omit(variables, project ? ["SPINE_HOME", "SPINE_PROJECT"] : ["SPINE_HOME"]) as Record<string, string>;
  // Hidden servers get their variables through this entry.
  const hidden = JSON.stringify(
    plan
      .moves()
      .filter((move) => move.client === client.id)
      .map(({ entry }) => entry),
  );
  const used = Array.from(hidden.matchAll(/\$\{(?:env:)?([A-Z_]\w*)(?::-|\})/g), ([, variable = ""]) => variable);
  const named = launchOf(present?.raw ?? {}).env?.SPINE_PROJECT;
  const raw: JsonObject = forwarding(
    client,
    startingSpine(plan, client, current, { project: project && (named ?? project) }, env),
    used,
  );
  const server = { name, list, raw };

  if (same(raw, present?.raw)) plan.say(client.title, "keep", `Spine is in ${list.file} already, as "${name}".`);
  else if (isTracked(list.file)) {
    const task = `add "${name}" under "${list.path.at(-1)}" yourself: ${JSON.stringify(raw)}`;
    if (present) plan.say(client.title, "keep", `Spine's entry in ${list.file} is tracked by git.`);
    else plan.say(client.title, "fail", `${list.file} is tracked by git, so ${task}`);
    return present;
  } else {
    drafts.set(list.file, pathOf(server), raw);
    plan.say(client.title, "add", `"${name}" in ${list.file}: ${launchOf(raw).command?.join(" ")}`);
    if (was && !plan.record.homes.includes(was.home) && was.home !== home.folder)
      plan.say(
        client.title,
        "note",
        `That entry used the home ${was.home}. The servers and memories there stay there.`,
      );
  }
  const filter = client.commandFilter?.(server, place);
  const blocked = switchedOff(client, server, place) ?? (filter && `${filter} admits servers by their command`);
  if (blocked && !list.inProject) plan.say(client.title, "note", `${client.title} may not start Spine: ${blocked}.`);
  return server;
}

function wrapServers(plan: SetupPlan, client: Client, flags: InstallFlags): void {
  for (const server of serversOf(client, plan.place)) {
    const { name, list, raw } = server;
    const entry = spineEntryOf(raw);
    const keep = (text: string): void => plan.say(client.title, "keep", `"${name}" ${text}.`, name);
    if (entry ? !entry.name : flags.wrap === false || flags.move === false) continue;
    const reason =
      reasonToLeave(plan, client, server) ?? (entry ? undefined : reasonToStayDirect(plan, client, server));
    if (reason) keep(`${entry ? "is left as it is" : "stays direct"}: ${reason}`);
    else if (entry && !plan.record.homes.includes(entry.home)) keep(`uses another home, ${entry.home}`);
    else if (!entry || wrapsServer(entry)) wrap(plan, client, server);
    else plan.drafts.set(list.file, pathOf(server), startingSpine(plan, client, raw, entry, launchOf(raw).env));
  }
}

function planHooks(plan: SetupPlan, client: Client, wanted: boolean): void {
  const [{ drafts, place }, { hooks, title }] = [plan, client];
  if (!hooks) return;
  const file = hooks.file(place);
  try {
    // Those that are there already are kept working, whatever the answer.
    if (!wanted && hookCommands(client, place).length === 0) return;
    const before = drafts.get(file);
    if (isTracked(file)) plan.say(title, "keep", `The hooks are left as they are: ${file} is tracked by git.`);
    else setHooks(client, place, { launcher: plan.launcher.words, home: namedHome(plan.home), wanted });
    if (same(drafts.get(file), before)) return;
    plan.say(title, "add", `Hooks in ${file}, which brief a new chat and recall what bears on a prompt`);
    if (hooks.nextStep) plan.say(title, "note", hooks.nextStep);
  } catch (error) {
    const { message, hint } = toSpineError(error);
    plan.say(title, wanted ? "fail" : "keep", `${message} ${hint}`);
  }
}

async function planClient(plan: SetupPlan, client: Client, flags: InstallFlags, commands: string[]): Promise<void> {
  const { place, steps } = plan;
  const first = steps.length;
  const lists = listsOf(client, place);
  const general = lists.filter(({ project, merged }) => project === undefined && !merged);
  const present = lists.flatMap((list) => ownEntryIn(plan, list) ?? []);
  // A hidden server is reached only through Spine's own entry.
  if (flags.hide && general.some((list) => !isTracked(list.file) || ownEntryIn(plan, list)))
    await hide(plan, client, flags.hide === true ? [] : flags.hide, flags.dryRun);
  wrapServers(plan, client, flags);
  if (!flags.hide && flags.wrap !== false && flags.move !== false) convert(plan, client, present);

  const own = general.flatMap((list) => connect(plan, client, list) ?? []);
  for (const list of lists.filter((one) => !general.includes(one))) {
    // Where only a project's own list can name the project, its hidden servers need an entry for Spine there.
    const namesProject = client.projectFor?.(list) !== client.projectFor?.(lists[0] as ServerList);
    const needed = namesProject && plan.moves().some(({ from }) => from.list.file === list.file);
    const isOwn = plan.record.homes.includes(spineEntryOf(ownEntryIn(plan, list)?.raw ?? {})?.home ?? "");
    if ((needed || isOwn) && !reasonToLeave(plan, client, { list })) connect(plan, client, list);
  }
  if (own.length === 0) return;
  const allowed = own.flatMap((server) => allowRules(client, server, place));
  addRules(plan, client, allowed, "Allow rules", "so that recalling, saving, context and search work unasked");
  const guards = client.guards?.(commands, plan.home.folder, place) ?? [];
  addRules(plan, client, guards, "Deny rules", "so that the model cannot run the commands that are meant for you");
  planHooks(plan, client, flags.hooks === true);

  if (steps.slice(first).every(({ action }) => action === "keep")) return;
  if (client.caveat) plan.say(client.title, "note", client.caveat);
  for (const { file } of general.filter((list) => SYNCED_FOLDER.test(realPath(list.file))))
    plan.say(
      client.title,
      "note",
      `${file} lies in a synced folder. On another machine, its paths and keys are missing.`,
    );
}

function checkHidden({ steps }: SetupPlan, names: string[], known: string[]): void {
  const missing = names.find((name) => !known.includes(name) && !steps.some(({ server }) => server === name));
  if (missing === undefined) return;
  throw new SpineError("not_found", `No client has a server "${missing}".${didYouMean(missing, known)}`, {
    hint: "Name the client before --hide, and its servers after it. Nothing was changed.",
  });
}

async function wantsHooks(clients: Client[], { hooks, yes, dryRun }: InstallFlags): Promise<boolean> {
  const hooked = clients.filter((client) => client.hooks);
  if (hooks !== undefined || hooked.length === 0) return hooks === true;
  const place = currentContext();
  if (yes || dryRun || hooked.some((client) => ifReadable(() => hookCommands(client, place).length) !== 0)) return true;
  return confirm(
    "Add hooks, so that a new chat starts with where the work stood, and a prompt recalls what bears on it?",
    "--yes, with --no-hooks to decline this",
  );
}

/** `spine install`. */
export async function install(name: string | undefined, given: InstallFlags, program: Command): Promise<void> {
  const clients = name === undefined ? installedClients(currentContext()) : [clientNamed(name)];
  if (clients.length === 0)
    throw new SpineError("not_found", "No client was found on this machine.", { hint: NAME_A_CLIENT });
  const flags = { ...given, hooks: await wantsHooks(clients, given), chats: await wantsChats(given) };
  const fill = async (plan: SetupPlan): Promise<void> => {
    // Every wrapped server would stop with a home that Spine cannot open.
    if (plan.before.fault) throw plan.before.fault;
    plan.direction = "in";
    const readable = readableClients(plan, clients);
    const known = readable.flatMap((client) => serversOf(client, plan.place)).map((server) => server.name);
    for (const client of readable) await planClient(plan, client, flags, commandsForPeople(program));
    if (Array.isArray(flags.hide)) checkHidden(plan, flags.hide, known);
    planChats(plan, flags.chats);
    if (plan.launcher.words.some((word) => /[\\/]_npx[\\/]/.test(word)))
      plan.say(
        "Spine",
        "note",
        "This Spine is in npx's cache, which npm may clear. Install it with `npm install -g` in place of `npx`, and run this again.",
      );
  };
  const titles = new Intl.ListFormat("en-GB").format(clients.map(({ title }) => title));
  await apply(
    fill,
    flags,
    `Restart ${titles} to use Spine. \`spine doctor\` checks it, and \`spine uninstall\` undoes it.`,
  );
  if (flags.chats && !flags.dryRun) await readChats(flags);
}
