import type { VNode } from "preact";
import { inertLine } from "../../../src/lib/json/inert.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { ActionButton } from "../../ui/controls.tsx";
import { NONE, projectName } from "../../ui/format.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";

interface Grant {
  id: string;
  scope: string;
  summary: string;
  covers: string;
  user: string;
  project: string | null;
  granted_at: string;
}

export function Grants(): VNode {
  const listed = useTool<{ grants: Grant[] }>("grant_list", {}, { on: ["approval.", "grant."] });
  const revoke = (id: string) => (): Promise<string> =>
    call("grant_revoke", { id }).then(() => "You will be asked again.");
  return (
    <Card title="Allowed without asking">
      <Loaded from={listed}>
        {({ grants }) => (
          <Table
            rows={grants}
            keyOf={({ id }) => id}
            empty={<Empty title="Nothing">What you allow for a session, or always, can be revoked here.</Empty>}
            columns={[
              {
                name: "What",
                as: "main wrapped",
                cell: ({ summary, covers }) => (
                  <>
                    {inertLine(summary)}
                    <small class="whole">{covers}</small>
                  </>
                ),
              },
              { name: "For", as: "spare", cell: ({ scope }) => (scope === "always" ? "always" : "one session") },
              { name: "User", as: "extra muted short", cell: ({ user }) => user },
              {
                name: "Project",
                as: "extra muted short",
                cell: ({ project }) => (project ? projectName(project) : NONE),
              },
              { name: "Since", as: "extra muted", cell: ({ granted_at }) => <Time at={granted_at} /> },
              {
                name: "Revoke",
                as: "actions",
                cell: ({ id }) => <ActionButton label="Revoke" look="quiet" work={revoke(id)} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
