import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { href, usePanel } from "../../state/route.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { counted } from "../../ui/format.ts";
import { Card, Empty, Page } from "../../ui/layout.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { type Change, ChangeClient, Steps } from "./change-client.tsx";
import { type Client, useClients } from "./client-list.ts";

function summaryOf({ servers, hooks, problem }: Client): string {
  const wrapped = servers.filter((server) => server.wrapped).length;
  const own =
    servers.length === 0 ? "No servers of its own" : `${counted(servers.length, "server")}, ${wrapped} wrapped`;
  return problem ?? `${own}${hooks ? " · hooks" : ""}`;
}

interface Done {
  client: Client;
  connect: boolean;
  change: Change;
}

function Outcome({ client: { title }, connect, change: { changed, steps, backups } }: Done): VNode {
  const failed = steps.filter(({ action }) => action === "fail");
  const notes = steps.filter(({ action }) => action === "fail" || action === "note");
  const done = `${title} is ${connect ? "connected" : "disconnected"}. Restart it for that to take effect.`;
  const unfinished = changed ? `Only some of it could be done for ${title}.` : `${title} could not be changed.`;
  return (
    <section class="card" role="status">
      <p class={`callout ${failed.length > 0 ? "bad" : "good"}`}>
        {failed.length > 0 ? unfinished : changed ? done : `Nothing needed changing in ${title}.`}
      </p>
      {notes.length + backups.length > 0 && (
        <div class="stack">
          <Steps
            steps={[...notes, ...backups.map((path) => ({ action: "note", text: `There is a backup in ${path}` }))]}
          />
        </div>
      )}
    </section>
  );
}

export function Clients(): VNode {
  const listed = useClients();
  const panels = { connect: usePanel("connect"), disconnect: usePanel("disconnect") };
  const [done, setDone] = useState<Done | undefined>(undefined);
  const connect = panels.connect.value !== undefined;
  const panel = connect ? panels.connect : panels.disconnect;
  const chosen = listed.data?.clients.find(({ id }) => id === panel.value);
  const button = (label: string, { id, title }: Client, open: (id: string) => void, look?: string): VNode => (
    <button type="button" class={look} aria-label={`${label} ${title}`} onClick={() => open(id)}>
      {label}
    </button>
  );
  const actions = (client: Client): VNode => {
    const { connected, found, servers, hooks } = client;
    const lacks = hooks === false || servers.some(({ wrapped }) => !wrapped);
    return (
      <div class="buttons">
        {!connected && button("Connect", client, panels.connect.open, found ? "primary" : "quiet")}
        {connected && lacks && button("Update", client, panels.connect.open)}
        {(connected || servers.some(({ wrapped }) => wrapped)) && button("Disconnect", client, panels.disconnect.open)}
      </div>
    );
  };
  const name = (client: Client): VNode => (
    <>
      <strong>{client.title}</strong>
      <small>{summaryOf(client)}</small>
    </>
  );
  const state = ({ connected, problem }: Client): VNode => (
    <Status of={connected ? "connected" : "not connected"} tone={problem ? "warn" : connected ? "good" : "plain"} />
  );
  const lists = (clients: Client[]): VNode => (
    <>
      <Card title="On this machine">
        <Table
          rows={clients.filter(({ found }) => found)}
          keyOf={({ id }) => id}
          empty={<Empty title="No client was found">Start one once, and it will be listed here.</Empty>}
          columns={[
            { name: "Client", as: "main", cell: name },
            { name: "State", cell: state },
            { name: "Change", as: "actions", cell: actions },
          ]}
        />
      </Card>
      {clients.some(({ found }) => !found) && (
        <Card title="Not found here">
          <Table
            rows={clients.filter(({ found }) => !found)}
            keyOf={({ id }) => id}
            empty={null}
            columns={[
              { name: "Client", as: "main", cell: ({ title }) => title },
              { name: "Change", as: "actions", cell: actions },
            ]}
          />
        </Card>
      )}
    </>
  );
  return (
    <Page title="Clients" about="A connected client has Spine's memory, and all of its servers.">
      {done && <Outcome {...done} />}
      <Loaded from={listed}>
        {({ local, clients }) =>
          local ? (
            lists(clients)
          ) : (
            <section class="card">
              <Empty title="This hub cannot reach your clients' files">
                Give a client this hub's address and <a href={href("tokens")}>a token</a>. On the hub's own machine,
                open this page with <code>spine ui</code>.
              </Empty>
            </section>
          )
        }
      </Loaded>
      {chosen && (
        <Dialog title={`${connect ? "Connect" : "Disconnect"} ${chosen.title}`} onClose={panel.close}>
          <ChangeClient
            client={chosen}
            connect={connect}
            onDone={(change) => {
              setDone({ client: chosen, connect, change });
              panel.close();
            }}
          />
        </Dialog>
      )}
    </Page>
  );
}
