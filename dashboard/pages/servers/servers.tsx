import type { VNode } from "preact";
import { ownerMay } from "../../api/account.ts";
import type { Route } from "../../state/route.ts";
import { DialogButton } from "../../ui/dialog.tsx";
import { Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { AddServer } from "./add-server.tsx";
import { DefinitionChanges } from "./definition-changes.tsx";
import { ServerPage } from "./server.tsx";
import { ServerTable, useServers } from "./server-table.tsx";

export function Servers({ id, query }: Route): VNode {
  const servers = useServers();
  const [project, client] = ["project", "client"].map((name) => query.get(name) ?? undefined);
  if (id !== undefined) return <ServerPage name={id} project={project} client={client} servers={servers} />;
  return (
    <Page
      title="Servers"
      about="An idle server starts when one of its tools is called."
      actions={
        ownerMay("server_add") && (
          <DialogButton label="Add server" look="primary">
            {(close) => <AddServer onDone={close} />}
          </DialogButton>
        )
      }
    >
      <section class="card">
        <Loaded from={servers}>{(all) => <ServerTable servers={all} />}</Loaded>
      </section>
      <DefinitionChanges />
    </Page>
  );
}
