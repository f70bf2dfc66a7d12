import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { referencesIn } from "../../core/config/wrapped.ts";
import { messageOf } from "../../core/errors.ts";
import { isWithin } from "../../hosts/node/projects/project.ts";
import { eachAtOnce } from "../../lib/each-at-once.ts";
import { counted } from "../../lib/wording.ts";
import type { Client, ListedServer } from "../clients/client.ts";
import { UntranslatableEntryError } from "../clients/config-entry.ts";
import { toolListsOf } from "../clients/entries.ts";
import { hookCommands } from "../clients/hooks.ts";
import { CLIENTS, currentContext, installedClients, restrictionsOn, serversOf, switchedOff } from "../clients/index.ts";
import { findPrograms } from "../clients/paths.ts";
import { type SpineEntry, serverLaunchOf, spineEntryOf } from "../clients/spine-entry.ts";
import { allowRules, EVERYDAY_TOOLS, missingRules } from "../setup/install/client-rules.ts";
import { makePlan, type SetupPlan } from "../setup/plan/setup-plan.ts";
import type { Check, Finding } from "./check.ts";
import { isDamaged } from "./home.ts";
import { listTools, startOf } from "./probe.ts";

const AT_ONCE = 4;

/** A finding, or a function that starts an entry and then gives one. */
type Pending = Finding | (() => Promise<Finding>);

const reinstall = ({ id }: Client): string => `Run \`spine install ${id}\`.`;
const fail = (message: string, hint: string): Finding => ({ status: "fail", message, hint });
const warning = (message: string, hint?: string): Finding => ({ status: "warn", message, hint });

/** What is wrong with the program and script by which an entry or hook starts Spine, as a predicate. */
function launcherFault({ record, place }: SetupPlan, [program = "", script = ""]: string[]): string | undefined {
  if (!/[$%{]/.test(program) && findPrograms(program, place.env).length === 0)
    return `runs ${program}, which does not exist`;
  if (isAbsolute(script) && !existsSync(script)) return `runs ${script}, which does not exist`;
  const isAnothers = (path: string): boolean =>
    !isWithin(path, place.userHome) && record.userHomes.some((userHome) => isWithin(path, userHome));
  const copied = [program, script].find(isAnothers);
  return copied && `runs ${copied}, in the folder that this home was copied from`;
}

function secretFault(plan: SetupPlan, client: Client, { raw }: ListedServer, where: string): Finding | undefined {
  const launch = serverLaunchOf(raw);
  const missing = referencesIn(JSON.stringify(launch)).find((name) => !plan.before.secrets.get(name));
  if (missing) {
    const hint = `Store it with \`spine secret set ${missing}\`, then run \`spine install ${client.id}\`.`;
    return fail(`${where} needs the secret ${missing}, which the vault cannot give.`, hint);
  }
  const [unbound] = plan.unboundIn(launch);
  if (!unbound) return undefined;
  const hint = `If that command is yours, \`spine install ${client.id}\` shows it and gives consent.`;
  return fail(`${where} has no consent to use the secret ${unbound}, which was stored for another command.`, hint);
}

/** Why the client cannot use an entry, where its files say so. */
function faultInFiles(
  plan: SetupPlan,
  client: Client,
  server: ListedServer,
  entry: SpineEntry,
  where: string,
): Finding | undefined {
  const { home, record, place } = plan;
  const launcher = launcherFault(plan, entry.launcher);
  if (launcher) return fail(`${where} ${launcher}.`, reinstall(client));
  if (entry.home !== home.folder) {
    if (record.homes.includes(entry.home))
      return fail(`${where} uses ${entry.home}, from which this home was copied.`, reinstall(client));
    if (!existsSync(entry.home))
      return fail(`${where} uses the home ${entry.home}, which does not exist.`, reinstall(client));
    return warning(`${where} uses another home, ${entry.home}.`, "Set SPINE_HOME to it to check it.");
  }
  const denial = restrictionsOn(client, server, place).find(
    ({ effect, project, covers }) =>
      effect === "deny" &&
      (project ?? place.project) === place.project &&
      (entry.name ? covers("*") && !toolListsOf(server.raw).enabledTools : EVERYDAY_TOOLS.every(covers)),
  );
  const off =
    switchedOff(client, server, place) ?? (denial && `a rule in ${denial.file} denies its tools (${denial.text})`);
  // People switch a single server off on purpose.
  if (off)
    return {
      status: entry.name ? "warn" : "fail",
      message: `${client.title} cannot use ${where}: ${off}.`,
      hint: "Change that in the client, if you want to use it.",
    };
  const filter = client.commandFilter?.(server, place);
  if (filter)
    return fail(
      `${filter} admits servers by their command, and may block ${where}.`,
      `Have Spine's command added there, or run \`spine uninstall ${client.id}\`.`,
    );
  return secretFault(plan, client, server, where);
}

/** Starts an entry as its client would. `more` are further arguments for Spine. */
function checkByStarting(
  plan: SetupPlan,
  client: Client,
  server: ListedServer,
  where: string,
  only?: string,
  more: string[] = [],
): Pending {
  const { place } = plan;
  const folder = only ?? place.project;
  const isTrusted = folder !== undefined && existsSync(folder) && plan.trusts(client, folder);
  if (only && !isTrusted)
    return warning(
      `${where} was not started, because ${only} is not trusted.`,
      "If you trust it, run `spine doctor --trust-project` there.",
    );
  const hint =
    more.length > 0
      ? `Mend its entry in ${plan.home.config}.`
      : `Mend the entry, or run \`spine install ${client.id}\`.`;
  return async () => {
    try {
      const start = startOf(client, server, place, isTrusted ? folder : place.userHome);
      const tools = await listTools({ ...start, args: [...start.args, ...more] });
      return { status: "ok", message: `${where} works, with ${counted(tools.length, "tool")}.` };
    } catch (error) {
      if (error instanceof UntranslatableEntryError) return warning(`${where} was not started: ${error.message}.`);
      // The entry's command may be relative to a project.
      if (
        folder &&
        !isTrusted &&
        spineEntryOf(server.raw)?.command?.some((word) => existsSync(`${folder}/${word}`) && !isAbsolute(word))
      )
        return warning(
          `${where} needs files in ${folder}, which is not trusted.`,
          "If you trust it, pass --trust-project.",
        );
      return fail(`${where} does not work: ${messageOf(error)}`, hint);
    }
  };
}

/** What the client needs beside Spine's own entry: its rules, and a way to each hidden server. */
function aroundOwnEntry(plan: SetupPlan, client: Client, own: ListedServer): Pending[] {
  const { place } = plan;
  const rules = restrictionsOn(client, own, place).filter(
    ({ project }) => (project ?? place.project) === place.project,
  );
  const limited = EVERYDAY_TOOLS.filter((tool) => rules.some(({ covers }) => covers(tool)));
  const denying = (tool: string): boolean => rules.some(({ effect, covers }) => effect === "deny" && covers(tool));
  const unallowed = allowRules(client, own, place).flatMap((set) => missingRules(place, set) ?? []);
  const hidden = plan
    .moves()
    .filter(({ client: id, to }) => id === client.id && plan.entry(to) && !plan.entry(to)?.disabled);
  return [
    ...unallowed.map(({ file }) =>
      fail(`${file} lacks rules that allow Spine's tools, so they fail where nobody can be asked.`, reinstall(client)),
    ),
    ...(limited.length > 0 ? [warning(`Your rules deny, or ask about, ${limited.join(", ")}.`)] : []),
    ...hidden.map(({ to, from }) => {
      const where = `The hidden server "${to.name}"`;
      if (["tool_call", "tool_search"].some(denying))
        return fail(`${where} is out of reach: a rule denies Spine's tool_search or tool_call.`, "Remove that rule.");
      return checkByStarting(plan, client, own, where, from.list.project, ["--server", to.name]);
    }),
  ];
}

function checksOf(plan: SetupPlan, client: Client): Pending[] {
  const { place } = plan;
  const entries = serversOf(client, place).flatMap((server) => {
    const entry = spineEntryOf(server.raw);
    return entry ? [{ server, entry }] : [];
  });
  const findings = entries.flatMap(({ server, entry }) => {
    const { name, list } = server;
    const where = `"${name}" in ${list.file}${list.project && !list.inProject ? ` for ${list.project}` : ""}`;
    const fault = faultInFiles(plan, client, server, entry, where);
    if (fault) return [fault];
    const isOwn = !entry.name && !list.project;
    return [
      checkByStarting(plan, client, server, where, list.project),
      ...(isOwn ? aroundOwnEntry(plan, client, server) : []),
    ];
  });
  if (entries.every(({ entry }) => entry.name)) {
    const wasInstalled = [...plan.moves(), ...plan.record.guards].some((record) => record.client === client.id);
    const message = `${client.title} ${wasInstalled ? "has lost its entry for" : "does not use"} Spine.`;
    findings.push({ status: wasInstalled ? "fail" : "warn", message, hint: reinstall(client) });
  }
  const fault = hookCommands(client, place)
    .map((words) => launcherFault(plan, words))
    .find(Boolean);
  return fault ? [...findings, fail(`Spine's hook ${fault}.`, reinstall(client))] : findings;
}

async function runChecks(pending: Pending[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  await eachAtOnce(pending, AT_ONCE, async (one, index) => {
    findings[index] = typeof one === "function" ? await one() : one;
  });
  return findings;
}

export const clientChecks: Check[] = CLIENTS.map((client) => ({
  name: client.id,
  async run(home, { trustProject = false } = {}) {
    if (!installedClients(currentContext()).includes(client)) return [];
    if (isDamaged(home)) return [warning("Not checked until the database is mended.")];
    let pending: Pending[] = [];
    await makePlan(home, (plan) => {
      plan.trustsProject = trustProject;
      pending = checksOf(plan, client);
    });
    return runChecks(pending);
  },
}));
