import { sandboxRules } from "../../core/config/sandbox.ts";
import type { SandboxView } from "../../modules/gateway/index.ts";
import { withHubClient } from "../hub-client/connect.ts";
import { withHub } from "../hub-client/with-hub.ts";
import { sandboxProblem } from "../sandbox/requirements.ts";
import { wrappedInClients } from "../setup/servers/sandbox.ts";
import type { Check, Finding } from "./check.ts";
import { isDamaged } from "./home.ts";

/** Whether each local server has a sandbox: those in use here, those of other projects, and wrapped ones not yet started. */
async function localServers(): Promise<[string, boolean][]> {
  const quiet = { reportConfig: false };
  const here = (await withHubClient(({ call }) => call("sandbox_list"), quiet)).servers as SandboxView[];
  const { mcpServers, projects } = await withHub(({ host }) => host.config.current().config, quiet);
  const others = [
    ...Object.values(projects)
      .flatMap((project) => Object.entries(project.mcpServers))
      .filter(([, { command, disabled }]) => command && !disabled),
    ...wrappedInClients().map((name) => [name, mcpServers[name]] as const),
  ].filter(([name]) => !here.some((server) => server.name === name));
  return [
    ...here.map(({ name, rules }): [string, boolean] => [name, rules !== null]),
    ...others.map(([name, entry]): [string, boolean] => [name, sandboxRules(entry?.sandbox) !== undefined]),
  ];
}

export const sandboxCheck: Check = {
  name: "sandbox",
  async run(home) {
    if (isDamaged(home)) return [];
    const servers = await localServers();
    const named = (confined: boolean): string =>
      [...new Set(servers.flatMap(([name, has]) => (has === confined ? name : [])))].join(", ");
    const problem = sandboxProblem(process.env);
    const findings: Finding[] = [];
    if (named(true) && problem)
      findings.push({
        status: "fail",
        message: `Cannot start: ${named(true)}. ${problem.message}`,
        hint: problem.hint,
      });
    else if (named(true)) findings.push({ status: "ok", message: `In a sandbox: ${named(true)}.` });
    if (named(false)) {
      const message = `Without a sandbox, and so free to read your keys and files: ${named(false)}.`;
      findings.push({ status: "warn", message, hint: problem?.message ?? "`spine sandbox NAME` confines one." });
    }
    return findings;
  },
};
