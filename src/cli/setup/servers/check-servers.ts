import { existsSync } from "node:fs";
import { projectKeys } from "../../../core/config/projects.ts";
import { messageOf } from "../../../core/errors.ts";
import { absolutePath } from "../../../hosts/node/home.ts";
import { projectAt } from "../../../hosts/node/projects/project.ts";
import { eachAtOnce } from "../../../lib/each-at-once.ts";
import { counted } from "../../../lib/wording.ts";
import { type CommandHub, withHub } from "../../hub-client/with-hub.ts";
import type { Slot } from "../plan/records.ts";
import { describeSlot, type SetupPlan } from "../plan/setup-plan.ts";

const AT_ONCE = 8;
const HUB_TOOLS = ["memory_recall", "memory_persist", "session_resume", "tool_call"];
const OUTPUT_LINES = 10;
const CHARACTERS_A_TOKEN = 4;

export interface ServerCheck extends Slot {
  /** `slow`: it had not answered when the time was up. */
  state: "ok" | "slow" | "failed";
  tools?: number;
  /** About how many tokens their definitions take. */
  tokens?: number;
  /** It is another Spine, reached by its address. */
  isHub?: boolean;
  error?: string;
  /** Its entry is sound, and only has no folder to work on here. */
  needsProject?: boolean;
  /** The last lines on its stderr, when it is not well, or on what was left out of its OpenAPI document. */
  output?: string[];
}

async function checkOne({ hub, host, context }: CommandHub, slot: Slot, limitMs: number): Promise<ServerCheck[]> {
  const { name, project } = slot;
  if (project !== undefined && !existsSync(absolutePath(project))) return [];
  const { project: current } = context.caller;
  // The current project's own entry would be checked in a general one's place.
  const { projects } = host.config.current().config;
  const hidden = projectKeys(host, projects, current).some((key) => projects[key]?.mcpServers[name]);
  const general = hidden ? undefined : current;
  const caller = { ...context.caller, project: project === undefined ? general : projectAt(project) };
  // A server that is switched off is not listed.
  if (!hub.servers.status(caller).some((server) => server.name === name)) return [];
  if (limitMs <= 0) return [{ ...slot, state: "slow" }];
  const checked = await hub.servers.check(name, { ...context, caller }, limitMs);
  const { state, transport, lastError, needsProject, output } = checked;
  const tools = hub.toolRegistry.upstreams.servers(caller).find((server) => server.name === name)?.tools;
  if (state === "running" && tools !== undefined) {
    const definitions = hub.toolRegistry.upstreams
      .tools(caller)
      .filter(({ upstream }) => upstream?.server === name)
      .map(({ name: tool, description, inputSchema }) => ({ name: tool, description, inputSchema }));
    const tokens = Math.round(JSON.stringify(definitions).length / CHARACTERS_A_TOKEN);
    const leftOut = transport === "openapi" && output.length > 0 && { output: output.slice(-OUTPUT_LINES) };
    const isHub =
      transport === "http" && HUB_TOOLS.every((own) => definitions.some((tool) => tool.name === `${name}__${own}`));
    return [{ ...slot, state: "ok", tools, tokens, ...leftOut, ...(isHub && { isHub }) }];
  }
  const why = { error: lastError?.message, ...(needsProject && { needsProject }), output: output.slice(-OUTPUT_LINES) };
  return [{ ...slot, state: lastError ? "failed" : "slow", ...why }];
}

/** Really starts servers, a few at a time, which also stores their tool lists. `limitMs` is asked as each begins. */
export async function checkServers(command: CommandHub, slots: Slot[], limitMs: () => number): Promise<ServerCheck[]> {
  const checks: ServerCheck[][] = [];
  await eachAtOnce(slots, AT_ONCE, async (slot, index) => {
    checks[index] = await checkOne(command, slot, limitMs());
  });
  return checks.flat();
}

/** Changes the working folder if the user has not trusted its project, since `npx` runs what it finds there. */
export function leaveUntrustedProject(plan: SetupPlan): void {
  const { project, userHome } = plan.place;
  if (project === undefined || plan.trusts(undefined, project)) return;
  process.chdir(userHome);
  delete process.env.SPINE_PROJECT;
  delete process.env.CLAUDE_PROJECT_DIR;
}

/** Checks entries that have just been written, within one limit for all. They stay, whatever comes of it. */
export async function checkAdded(slots: Slot[], totalMs: number): Promise<ServerCheck[]> {
  if (slots.length === 0) return [];
  const deadline = performance.now() + totalMs;
  return withHub((command) => checkServers(command, slots, () => deadline - performance.now())).catch((error) =>
    slots.map((slot): ServerCheck => ({ ...slot, state: "failed", error: messageOf(error) })),
  );
}

export function describeCheck(check: ServerCheck): string {
  const { state, tools = 0, error = "", output = [] } = check;
  const verdicts = {
    ok: `works, with ${counted(tools, "tool")}.`,
    slow: "has not answered yet.",
    failed: check.needsProject
      ? "was not checked: it uses ${workspaceFolder}, which has a value only in a project."
      : `does not work: ${error.replace(`Server "${check.name}": `, "")}`,
  };
  const unsaid = output.filter((line) => !error.includes(line));
  return [`Server ${describeSlot(check)} ${verdicts[state]}`, ...unsaid.map((line) => `  | ${line}`)].join("\n");
}
