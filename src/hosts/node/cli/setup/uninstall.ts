import { existsSync } from "node:fs";
import { claudeCode } from "../../clients/claude-code.ts";
import { userSettingsFile } from "../../clients/claude-code-files.ts";
import type { Client, Place } from "../../clients/client.ts";
import { isTracked } from "../../clients/git-tracked.ts";
import { ownHooks, removeHooks } from "../../clients/hooks.ts";
import { CLIENTS, clientNamed, here, listsOf } from "../../clients/index.ts";
import { homeOf, spineEntries } from "../../clients/spine-entry.ts";
import { locateHome } from "../../home.ts";
import { apply, type ChangeFlags } from "./apply.ts";
import { removeGuard } from "./guards.ts";
import type { Plan, Step } from "./plan.ts";
import { restore } from "./restore.ts";

function planClient(plan: Plan, client: Client, place: Place): void {
  const { drafts, home } = plan;
  const say = (action: Step["action"], text: string): void =>
    void plan.steps.push({ action, client: client.title, text });
  const mayEdit = (file: string, task: string): boolean => {
    const tracked = isTracked(file);
    if (tracked) say("fail", `${file} is tracked by git, so ${task} yourself.`);
    return !tracked;
  };
  const moves = plan.currentMoves().filter((move) => move.client === client.id);
  const lists = [...listsOf(client, place, drafts), ...moves.map(({ from }) => from.list)];
  let elsewhere = false;

  for (const list of new Map(lists.map((one) => [[one.file, ...one.path].join("\0"), one])).values()) {
    for (const [name, entry] of spineEntries(drafts, list)) {
      // Only the home that took the servers can put them back.
      if (homeOf(entry) !== home.folder) {
        elsewhere ||= name === "spine";
        say("keep", `"${name}" uses another home. To take it out, run this again with SPINE_HOME=${homeOf(entry)}.`);
      } else if (mayEdit(list.file, `take "${name}" out`)) {
        drafts.remove(list.file, [...list.path, name]);
        say("remove", `"${name}" from ${list.file}`);
      }
    }
  }
  for (const move of moves) {
    const { name, list } = move.from;
    if (list.inProject && !existsSync(list.project ?? ""))
      say("keep", `"${name}" stays in Spine: ${list.project} is gone.`);
    else if (mayEdit(list.file, `copy "${move.to.name}" back from ${home.config}`)) restore(plan, client, move);
  }
  for (const guard of plan.ledger.guards.filter((one) => one.client === client.id).reverse()) {
    if (!mayEdit(guard.file, "take Spine's deny rules out")) continue;
    removeGuard(plan, guard);
    say("remove", `Spine's deny rules from ${guard.file}`);
  }
  const settings = userSettingsFile(place);
  if (client !== claudeCode || elsewhere || ownHooks(drafts, settings).length === 0) return;
  if (!mayEdit(settings, "take Spine's hooks out")) return;
  removeHooks(drafts, settings);
  say("remove", `Spine's hooks from ${settings}`);
}

/** `spine uninstall`. */
export function uninstall(name: string | undefined, flags: ChangeFlags): Promise<void> {
  const home = locateHome();
  const clients = name === undefined ? CLIENTS : [clientNamed(name)];
  const fill = (plan: Plan): void => {
    plan.restoring = true;
    for (const client of clients) planClient(plan, client, here());
  };
  return apply(fill, flags, `Restart the client. Spine's sessions, memories and vault stay in ${home.folder}.`);
}
