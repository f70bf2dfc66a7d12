import { SpineError } from "../../../core/errors.ts";
import { absolutePath, locateHome } from "../../../hosts/node/home.ts";
import { findProject } from "../../../hosts/node/projects/project.ts";
import { SECOND } from "../../../lib/clock.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import { print, printJson, warn } from "../../output.ts";
import { canAsk, confirm } from "../../questions.ts";
import { isRemote } from "../../remote-mode.ts";
import { sandboxProblem } from "../../sandbox/requirements.ts";
import { describeSteps } from "../plan/apply.ts";
import { commit } from "../plan/commit.ts";
import type { Slot } from "../plan/records.ts";
import { describeSlot } from "../plan/setup-plan.ts";
import { type AddFlags, entriesFrom } from "./add-entries.ts";
import { checkAdded, describeCheck, type ServerCheck } from "./check-servers.ts";
import { addServer, isFree } from "./new-servers.ts";
import { adoptTeamHub } from "./team-hub.ts";

// A first `npx` or `uvx` has a package to download.
const CHECK_MS = 20 * SECOND;

/** The folder that `--project` names. */
export function projectFolder(flag: string | true): string {
  return flag === true ? (findProject(process.env)?.folder ?? process.cwd()) : absolutePath(flag);
}

function showChecks(checks: ServerCheck[]): void {
  for (const check of checks) (check.state === "ok" ? print : warn)(describeCheck(check));
  if (checks.some(({ state }) => state !== "ok")) warn("The entry is kept. `spine doctor` checks it again.");
}

async function addRemotely(entries: (readonly [string, JsonObject])[], { project, json }: AddFlags): Promise<void> {
  const outcome = await (await import("../../remote/servers.ts")).addToHub(entries, project && projectFolder(project));
  if (json) return printJson(outcome);
  print(`Added ${outcome.added.map(describeSlot).join(", ")} to the hub's config. Writes will ask for approval.`);
  if (outcome.secrets.length > 0) print(`Its vault now holds ${outcome.secrets.join(", ")}.`);
  showChecks(outcome.checks);
}

async function offerSandbox(entries: [string, JsonObject][], { sandbox, json }: AddFlags): Promise<void> {
  if (sandbox !== undefined || json || !canAsk() || sandboxProblem(process.env)) return;
  for (const [name, entry] of entries) {
    if (!entry.command || entry.sandbox !== undefined) continue;
    const question = `Run "${name}" in a sandbox? It could write only its project, not read your keys, and would ask before it reaches a host.`;
    if (await confirm(question, "--sandbox or --no-sandbox")) entry.sandbox = true;
  }
}

/** `spine add`. */
export async function add(name: string, target: string[], flags: AddFlags): Promise<void> {
  const home = locateHome();
  const entries = entriesFrom(name, target, flags);
  if (isRemote()) return addRemotely(entries, flags);
  await offerSandbox(entries, flags);
  const slots: Slot[] = [];
  const { plan } = await commit(home, (plan) => {
    const project = flags.project && plan.projectKey(projectFolder(flags.project));
    for (const [own, entry] of entries) {
      const slot = { name: own, project };
      if (!isFree(plan, slot, entry)) {
        throw new SpineError("conflict", `There is a server ${describeSlot(slot)} already.`, {
          hint: "Choose another name, or take that one out first with `spine remove NAME`.",
        });
      }
      addServer(plan, slot, entry);
      slots.push(slot);
    }
  });
  if (!flags.json) print(`Added ${slots.map(describeSlot).join(", ")} to ${home.config}.`);
  if (!flags.json && plan.steps.length > 0) print(describeSteps(plan.steps));
  const checks = await checkAdded(slots, CHECK_MS);
  const adopted = await adoptTeamHub(home, checks);
  if (flags.json) return printJson({ added: slots, steps: plan.steps, checks });
  showChecks(checks);
  if (adopted) print(adopted);
}
