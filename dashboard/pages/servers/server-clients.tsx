import type { VNode } from "preact";
import { href } from "../../state/route.ts";
import { Card } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { type Client, useClients } from "../clients/client-list.ts";
import type { Server } from "./server-table.tsx";

function waysOf({ connected, servers }: Client, { name, client, status, project }: Server): string[] {
  const own = servers.find((server) => server.name === name);
  const offered = connected && !client && status !== "disabled";
  return [
    ...(offered ? [project ? "Through Spine, in that project" : "Through Spine"] : []),
    ...(own ? [own.wrapped ? "Its own entry, wrapped by Spine" : "Its own entry, without Spine"] : []),
  ];
}

/** The clients on this machine that have a server. */
export function ServerClients({ server }: { server: Server }): VNode | null {
  const listed = useClients();
  if (listed.data?.local === false) return null;
  return (
    <Card title="Clients that have it" actions={<a href={href("clients")}>All clients</a>}>
      <Loaded from={listed}>
        {({ clients }) => (
          <Table
            rows={clients.filter((client) => waysOf(client, server).length > 0)}
            keyOf={({ id }) => id}
            empty={<p class="muted">No client on this machine has it.</p>}
            columns={[
              { name: "Client", as: "main", cell: ({ title }) => title },
              {
                name: "How",
                as: "muted",
                cell: (client) => waysOf(client, server).map((way) => <p key={way}>{way}</p>),
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
