import { SpineError } from "../../../../core/errors.ts";
import { canonicalJson } from "../../../../core/json.ts";
import { claudeCode } from "../../clients/claude-code.ts";
import { userSettingsFile } from "../../clients/claude-code-files.ts";
import type { Client, Place, ServerList } from "../../clients/client.ts";
import { Drafts } from "../../clients/documents/drafts.ts";
import type { FoundServer } from "../../clients/found-servers.ts";
import { isTracked } from "../../clients/git-tracked.ts";
import { addHooks, HOOK_EVENTS } from "../../clients/hooks.ts";
import { clientNamed, here, installedClients, NAME_A_CLIENT } from "../../clients/index.ts";
import { ownEntry, ownScript, spineEntries } from "../../clients/spine-entry.ts";
import { locateHome } from "../../home.ts";
import { apply } from "./apply.ts";
import { addGuards } from "./guards.ts";
import { moveServers } from "./move-servers.ts";
import type { Move } from "./moves.ts";
import { type Surroundings, serversOf } from "./obstacles.ts";
import { Plan, type Step } from "./plan.ts";
import { confirm } from "./questions.ts";
import { readRecords } from "./records.ts";
import { atBest, type SurveyFlags, survey } from "./survey.ts";

export interface InstallFlags extends SurveyFlags {
  move?: boolean;
  hooks?: boolean;
}

interface Choices {
  place: Place;
  /** Given when servers are to move. */
  surroundings: Surroundings | undefined;
  hooks: boolean;
}

function connect(plan: Plan, client: Client, list: ServerList, moved: Move[]): void {
  const say = (action: Step["action"], text: string): void =>
    void plan.steps.push({ action, client: client.title, text });
  const { name, entry, formerHome } = ownEntry(
    client,
    list,
    plan.drafts,
    plan.home,
    moved.map((move) => move.entry),
  );
  const path = [...list.path, name];
  if (canonicalJson(plan.drafts.get(list.file, path)) === canonicalJson(entry)) {
    say("keep", `Spine is in ${list.file} already, as "${name}".`);
    return;
  }
  if (isTracked(list.file)) {
    if (spineEntries(plan.drafts, list).length > 0) say("keep", `Spine's entry in ${list.file} is tracked by git.`);
    else
      say(
        "fail",
        `${list.file} is tracked by git, so add "${name}" under "${list.path.at(-1)}" yourself: ${JSON.stringify(entry)}`,
      );
    return;
  }
  plan.drafts.set(list.file, path, entry);
  say("add", `"${name}" in ${list.file}: ${process.execPath} ${ownScript()} mcp`);
  if (formerHome) say("note", `That entry used the home ${formerHome}. The servers and memories there stay there.`);
}

function planHooks({ drafts, steps, home }: Plan, file: string): void {
  const client = claudeCode.title;
  const before = canonicalJson(drafts.get(file));
  if (isTracked(file)) steps.push({ action: "keep", client, text: `No hooks are added: ${file} is tracked by git.` });
  else addHooks(drafts, file, home);
  if (canonicalJson(drafts.get(file)) === before) return;
  steps.push({ action: "add", client, text: `Hooks in ${file}: ${HOOK_EVENTS.join(", ")}` });
}

function planClient(plan: Plan, client: Client, { place, surroundings, hooks }: Choices): void {
  const list = client.userList(place);
  const reachable = !isTracked(list.file) || spineEntries(plan.drafts, list).length > 0;
  const moved = surroundings && reachable ? moveServers(plan, client, place, surroundings) : [];
  connect(plan, client, list, moved);
  const inProject = moved.find(({ from }) => from.list.inProject);
  if (client.entryPerProject && inProject) connect(plan, client, inProject.from.list, moved);
  if (client === claudeCode && hooks) planHooks(plan, userSettingsFile(place));
  if (reachable) addGuards(plan, client, place);
}

/** `spine install`. */
export async function install(name: string | undefined, flags: InstallFlags): Promise<void> {
  const place = here();
  const home = locateHome();
  const clients = name === undefined ? installedClients(place) : [clientNamed(name)];
  if (clients.length === 0)
    throw new SpineError("not_found", "No client was found on this machine.", { hint: NAME_A_CLIENT });
  const records = await readRecords(home);
  const best = atBest(place);
  const offer = async (given: boolean | undefined, question: string, flag: string): Promise<boolean> =>
    given ??
    Boolean(flags.yes || flags.dryRun || (await confirm(question, `--yes, with --no-${flag} to decline this`)));

  const trial = new Plan(home, records);
  if (flags.move !== false)
    for (const client of clients) planClient(trial, client, { place, surroundings: best, hooks: false });
  const candidates = trial.moved;
  const names = [...new Set(candidates.map(({ from }) => from.name))].join(", ");
  const move =
    candidates.length > 0 ? await offer(flags.move, `Move ${names} behind Spine?`, "move") : flags.move !== false;
  const isCandidate = ({ name, list }: FoundServer): boolean =>
    candidates.some(({ from }) => from.name === name && canonicalJson(from.list) === canonicalJson(list));
  const found = (): FoundServer[] => clients.flatMap((client) => serversOf(client, place, new Drafts()));
  const surroundings = move ? await survey(best, found().filter(isCandidate), flags) : undefined;
  const withHooks = new Plan(home, records);
  if (flags.hooks !== false && clients.includes(claudeCode)) planHooks(withHooks, userSettingsFile(place));
  const lacksHooks = withHooks.drafts.changed().length > 0;
  const hooks = lacksHooks
    ? await offer(flags.hooks, "Add hooks, so that Claude Code starts with where the work stood?", "hooks")
    : flags.hooks === true;

  const titles = new Intl.ListFormat("en-GB").format(clients.map(({ title }) => title));
  await apply(
    (plan) => {
      for (const client of clients) planClient(plan, client, { place, surroundings, hooks });
    },
    flags,
    `Restart ${titles} to use Spine. \`spine uninstall\` undoes this.`,
  );
}
