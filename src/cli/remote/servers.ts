import { projectAt } from "../../hosts/node/projects/project.ts";
import { projectName } from "../../hosts/node/projects/project-name.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import type { ServerView } from "../../modules/admin/index.ts";
import { withHubClient } from "../hub-client/connect.ts";
import type { HubClient } from "../hub-client/hub-client.ts";
import { print } from "../output.ts";
import type { Slot } from "../setup/plan/records.ts";
import { describeSlot } from "../setup/plan/setup-plan.ts";
import type { ServerCheck } from "../setup/servers/check-servers.ts";

const nameOf = async (folder: string | undefined): Promise<string | undefined> =>
  folder && projectName(projectAt(folder), process.env);

async function serversOf({ call }: HubClient): Promise<ServerView[]> {
  return (await call("server_list")).servers as ServerView[];
}

function checkOf({ name, project, status, tool_count, last_error, output }: ServerView): ServerCheck {
  if (tool_count !== undefined && status !== "down") return { name, project, state: "ok", tools: tool_count };
  return { name, project, state: last_error ? "failed" : "slow", error: last_error ?? undefined, output };
}

/** Adds entries to the hub's config, for all projects or for the one in `folder`. The hub starts them. */
export function addToHub(
  entries: (readonly [string, JsonObject])[],
  folder: string | undefined,
): Promise<{ added: Slot[]; secrets: string[]; checks: ServerCheck[] }> {
  return withHubClient(async (port) => {
    const project = await nameOf(folder);
    const entry = JSON.stringify({ mcpServers: Object.fromEntries(entries) });
    const { added, secrets } = (await port.call("server_add", { entry, project })) as Record<string, string[]>;
    const isNew = (server: ServerView): boolean =>
      server.project === project && server.status !== "disabled" && entries.some(([name]) => name === server.name);
    return {
      added: (added ?? []).map((name) => ({ name, project })),
      secrets: secrets ?? [],
      checks: (await serversOf(port)).filter(isNew).map(checkOf),
    };
  });
}

/** The entry of the project in `folder`. Unless that was `named`, a general entry comes first. */
export function removeFromHub(name: string, folder: string, named: boolean): Promise<void> {
  return withHubClient(async (port) => {
    const project = await nameOf(folder);
    const owners = (await serversOf(port)).flatMap((server) => (server.name === name ? [server.project] : []));
    const slot = {
      name,
      project: named || (!owners.includes(undefined) && owners.includes(project)) ? project : undefined,
    };
    await port.call("server_remove", slot);
    print(`Removed ${describeSlot(slot)} from the hub's config. Its secrets stay.`);
  });
}
