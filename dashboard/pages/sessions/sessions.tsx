import type { VNode } from "preact";
import { useTool } from "../../api/use-data.ts";
import { href, type Route } from "../../state/route.ts";
import { clientName, NONE, number, projectName } from "../../ui/format.ts";
import { Empty, Page } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { SessionPage } from "./session.tsx";

interface Session {
  id: string;
  project: string | null;
  client: string;
  used_at: string;
  calls: number;
  live: boolean;
  summary: string;
}

function Name({ id, client, live, summary }: Session): VNode {
  return (
    <>
      <a href={href("sessions", id)}>{clientName(client)}</a>
      {live && <span class="tag good">live</span>}
      <small>{summary}</small>
    </>
  );
}

function SessionList(): VNode {
  const { cursor: offset, buttons } = usePaging<number>();
  type Listed = { sessions: Session[]; next_offset: number | null };
  const freshness = { on: ["call.", "session."], everyMs: 15_000, gapMs: 1000, keep: true };
  const listed = useTool<Listed>("session_list", { all_projects: true, limit: 30, offset }, freshness);
  return (
    <Page title="Sessions" about="Each chat's calls, across clients and projects.">
      <section class="card">
        <Loaded from={listed}>
          {({ sessions, next_offset }) => (
            <>
              <Table
                rows={sessions}
                keyOf={({ id }) => id}
                empty={<Empty title="No sessions yet">One begins with a client's first call.</Empty>}
                columns={[
                  { name: "Session", as: "main", cell: (session) => <Name {...session} /> },
                  {
                    name: "Project",
                    as: "extra muted short",
                    cell: ({ project }) => (project ? projectName(project) : NONE),
                  },
                  { name: "Calls", as: "number", cell: ({ calls }) => number(calls) },
                  { name: "Last used", as: "number muted", cell: ({ used_at }) => <Time at={used_at} /> },
                ]}
              />
              {buttons(next_offset)}
            </>
          )}
        </Loaded>
      </section>
    </Page>
  );
}

export function Sessions({ id }: Route): VNode {
  return id === undefined ? <SessionList /> : <SessionPage session={id} />;
}
