import { toSpineError } from "../../../core/errors.ts";
import { locateHome } from "../../../hosts/node/home.ts";
import type { ClientView } from "../../../modules/admin/index.ts";
import type { Client, ClientContext } from "../../clients/client.ts";
import { hookCommands } from "../../clients/hooks.ts";
import { CLIENTS, currentContext, installedClients, serversOf, switchedOff } from "../../clients/index.ts";
import { spineEntryOf } from "../../clients/spine-entry.ts";
import { columns, print, printJson } from "../../output.ts";

function stateOf(client: Client, place: ClientContext): Omit<ClientView, "id" | "title" | "found"> {
  const { folder } = locateHome();
  try {
    const entries = serversOf(client, place).map((server) => ({ server, entry: spineEntryOf(server.raw) }));
    const own = entries.find(({ entry }) => entry?.home === folder && !entry.name);
    const elsewhere = entries.find(({ entry }) => entry && !entry.name)?.entry?.home;
    const off = own && switchedOff(client, own.server, place);
    const servers = entries
      .filter(({ entry }) => !entry || entry.name)
      .map(({ server, entry }) => ({ name: entry?.name ?? server.name, wrapped: entry?.home === folder }));
    return {
      connected: own !== undefined,
      hooks: client.hooks && hookCommands(client, place).length > 0,
      servers: [...new Map(servers.map((server) => [server.name, server])).values()],
      problem: own ? off && `It may not start Spine: ${off}.` : elsewhere && `It uses another home, ${elsewhere}.`,
    };
  } catch (error) {
    return { connected: false, servers: [], problem: toSpineError(error).message };
  }
}

/** `spine install --list`. It only reads the clients' files. */
export function listClients({ json }: { json?: boolean }): void {
  const place = currentContext();
  const found = installedClients(place);
  const clients = CLIENTS.map(
    (client): ClientView => ({
      id: client.id,
      title: client.title,
      found: found.includes(client),
      ...stateOf(client, place),
    }),
  );
  if (json) {
    printJson({ clients });
    return;
  }
  const rows = clients.map(({ id, found: isHere, connected, servers, problem }) => ({
    client: id,
    state: connected ? "connected" : isHere ? "not connected" : "not found",
    servers: problem ?? servers.map(({ name, wrapped }) => (wrapped ? `${name} (wrapped)` : name)).join(", "),
  }));
  print(columns(rows).join("\n"));
}
