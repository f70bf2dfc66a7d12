import { firstRule, idleFirstRule } from "../../../core/config/new-server.ts";
import { refuseToDropSandbox } from "../../../core/config/wrapped.ts";
import { SpineError } from "../../../core/errors.ts";
import { locateHome } from "../../../hosts/node/home.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { print } from "../../output.ts";
import { isRemote } from "../../remote-mode.ts";
import { describeSteps } from "../plan/apply.ts";
import { commit } from "../plan/commit.ts";
import type { Slot } from "../plan/records.ts";
import { describeSlot, type SetupPlan } from "../plan/setup-plan.ts";
import { projectFolder } from "./add.ts";
import { withdrawRules } from "./policy.ts";

/** Without `--project`: the general entry or, when there is none, the current project's. */
function findSlot(plan: SetupPlan, name: string, flag: string | true | undefined): Slot {
  const all = plan.slots();
  const named = all.filter((slot) => slot.name === name);
  const general = flag === undefined ? named.find(({ project }) => project === undefined) : undefined;
  const slot = general ?? named.find(({ project }) => project === plan.projectKey(projectFolder(flag ?? true)));
  if (slot) return slot;
  if (named.length > 0) {
    throw new SpineError("not_found", `Spine has only ${named.map(describeSlot).join(" and ")}.`, {
      hint: "Name a project's folder with --project, or leave that out for a server of every project.",
    });
  }
  const names = all.map((one) => one.name);
  throw new SpineError("not_found", `No server is named "${name}".${didYouMean(name, names)}`, {
    hint: "`spine status` lists them.",
  });
}

/** The rule that came with a server from the dashboard, which the commands' own record does not hold. */
function dropUnlistedRule({ drafts, home, record, steps }: SetupPlan, { name, project }: Slot): void {
  const { pattern, effect } = firstRule(name);
  const rule = idleFirstRule(drafts.get(home.config, []), name, project === undefined ? [] : ["projects", project]);
  if (!rule || record.policy.some((line) => line.pattern === pattern && line.project === project)) return;
  drafts.prune(home.config, rule, 0);
  steps.push({ action: "remove", client: "Spine", text: `the rule ${pattern}: ${effect}` });
}

/** `spine remove`. */
export async function remove(name: string, project: string | true | undefined): Promise<void> {
  if (isRemote())
    return (await import("../../remote/servers.ts")).removeFromHub(
      name,
      projectFolder(project ?? true),
      Boolean(project),
    );
  const home = locateHome();
  let removed = "";
  const { plan } = await commit(home, (plan) => {
    const slot = findSlot(plan, name, project);
    refuseToDropSandbox(name, plan.entry(slot));
    plan.direction = "out";
    plan.removeEntry(slot);
    if (slot.project === undefined && plan.drafts.get(home.config, ["teamHub"]) === name)
      plan.drafts.remove(home.config, ["teamHub"]);
    dropUnlistedRule(plan, slot);
    withdrawRules(plan, name);
    removed = describeSlot(slot);
  });
  print(`Removed ${removed} from ${home.config}.`);
  if (plan.steps.length > 0) print(describeSteps(plan.steps));
}
