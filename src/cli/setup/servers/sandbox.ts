import type { SandboxRules } from "../../../core/config/sandbox.ts";
import { absolutePath, locateHome } from "../../../hosts/node/home.ts";
import type { SandboxView } from "../../../modules/gateway/index.ts";
import { currentContext, installedClients, serversOf } from "../../clients/index.ts";
import { spineEntryOf } from "../../clients/spine-entry.ts";
import { withHubClient } from "../../hub-client/connect.ts";
import { print, printJson, table, warn } from "../../output.ts";
import { usageError } from "../../questions.ts";
import { isRemote } from "../../remote-mode.ts";
import { sandboxProblem } from "../../sandbox/requirements.ts";
import { ifReadable } from "../plan/setup-plan.ts";

export interface SandboxFlags extends Partial<SandboxRules> {
  off?: boolean;
  json?: boolean;
}

/** The local servers that clients' settings wrap. The hub knows of one only when a client has started it. */
export function wrappedInClients(): string[] {
  const place = currentContext();
  return installedClients(place)
    .flatMap((client) => ifReadable(() => serversOf(client, place)) ?? [])
    .flatMap(({ raw }) => {
      const entry = spineEntryOf(raw);
      return entry?.name && entry.command && entry.home === locateHome().folder ? entry.name : [];
    });
}

/** Names the wrapped servers that the hub has yet to meet, so that a new install does not look empty. */
export function notYetStarted(known: { name: string }[]): string[] {
  const names = isRemote() ? [] : wrappedInClients().filter((name) => !known.some((server) => server.name === name));
  return names.length > 0 ? [`Wrapped, and not started here yet: ${[...new Set(names)].join(", ")}.`] : [];
}

function describeRules({ read, write, network }: SandboxRules): string[] {
  return [
    `  Writes   ${["its project", "a temporary folder", "its cache", ...write].join(", ")}`,
    `  Reads    all but Spine's home, clients' settings and credentials${read.length > 0 ? `; also ${read.join(", ")}` : ""}`,
    `  Reaches  ${network.join(", ") || "no host"}; you are asked about any other`,
  ];
}

function showList(servers: SandboxView[]): void {
  const rows = servers.map(({ name, rules }) => ({
    name,
    sandbox: rules ? "on" : "off",
    read: rules?.read.join(", "),
    write: rules?.write.join(", "),
    network: rules?.network.join(", "),
  }));
  const parts = [...(rows.length > 0 ? [table(rows)] : []), ...notYetStarted(servers)];
  print(parts.join("\n\n") || "No local servers are in use.");
}

/** `spine sandbox`. */
export function sandbox(name: string | undefined, { off = false, json, ...lists }: SandboxFlags): Promise<void> {
  const widens = Object.keys(lists).length > 0;
  if (name === undefined && (off || widens)) usageError("Name the server.");
  if (off && widens) usageError("--off takes no paths or hosts.");
  // In the config, a relative path would start in whichever project the server runs in.
  const full = (paths: string[] = []): string[] =>
    paths.map((path) => (isRemote() || path.startsWith("~") ? path : absolutePath(path)));
  return withHubClient(async ({ call }) => {
    if (name === undefined) {
      const listed = await call("sandbox_list");
      return json ? printJson(listed) : showList(listed.servers as SandboxView[]);
    }
    const wrapped = !isRemote() && wrappedInClients().includes(name);
    const change = { name, enabled: !off, wrapped, ...lists, read: full(lists.read), write: full(lists.write) };
    const outcome = await call("sandbox_set", change);
    if (json) return printJson(outcome);
    const rules = outcome.rules as SandboxRules | null;
    if (!rules) return print(`Server "${name}" runs without a sandbox from its next call.`);
    print([`Server "${name}" runs in a sandbox from its next call.`, ...describeRules(rules)].join("\n"));
    const problem = !isRemote() && sandboxProblem(process.env);
    if (problem) warn(`It cannot start yet. ${problem.message} ${problem.hint}`);
  });
}
