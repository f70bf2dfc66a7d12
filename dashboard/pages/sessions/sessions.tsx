import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { href, type Route, setQuery } from "../../state/route.ts";
import { Switch } from "../../ui/controls.tsx";
import { clientName, counted, NONE, number, projectName } from "../../ui/format.ts";
import { Empty, Page } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { fullTime, Time } from "../../ui/time.tsx";
import { FilterControls, FilteredCalls, failuresHref, useCallFilter } from "./calls.tsx";
import { SessionPage } from "./session.tsx";

interface Session {
  id: string;
  project: string | null;
  client: string;
  used_at: string;
  calls: number;
  errors: number;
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

function Errors({ id, errors }: Session): VNode {
  if (errors === 0) return <span class="muted">0</span>;
  return (
    <a class="errors" href={failuresHref(id)} aria-label={counted(errors, "failed call")}>
      {number(errors)}
    </a>
  );
}

function SessionList(): VNode {
  const { failed, query } = useCallFilter();
  const { cursor: offset, buttons } = usePaging<number>(`${failed} ${query}`);
  type Listed = { sessions: Session[]; next_offset: number | null };
  const freshness = { ...(!query && { on: ["call.", "session."], everyMs: 15_000, gapMs: 1000 }), keep: true };
  const listed = useTool<Listed>("session_list", { all_projects: true, failed, query, limit: 30, offset }, freshness);
  const empty =
    failed || query ? (
      <Empty title={query ? "Nothing fits" : "No session has a failed call"} />
    ) : (
      <Empty title="No sessions yet">One begins with a client's first call.</Empty>
    );
  return (
    <Loaded from={listed}>
      {({ sessions, next_offset }) => (
        <>
          <Table
            rows={sessions}
            keyOf={({ id }) => id}
            empty={empty}
            columns={[
              { name: "Session", as: "main", cell: (session) => <Name {...session} /> },
              {
                name: "Project",
                as: "extra muted short",
                cell: ({ project }) => (project ? projectName(project) : NONE),
              },
              { name: "Calls", as: "number", cell: ({ calls }) => number(calls) },
              { name: "Errors", as: "number", cell: (session) => <Errors {...session} /> },
              { name: "Last used", as: "number muted", cell: ({ used_at }) => <Time at={used_at} /> },
            ]}
          />
          {buttons(next_offset)}
        </>
      )}
    </Loaded>
  );
}

function Lists({ view }: { view: "sessions" | "calls" }): VNode {
  const { since } = useCallFilter();
  const actions = (
    <>
      {may("session_calls") && (
        <Switch
          label="What to list"
          value={view}
          options={{ sessions: "By session", calls: "By call" }}
          onChange={(to) => setQuery({ view: to === "calls" ? to : undefined, since: undefined, page: undefined })}
        />
      )}
      <FilterControls label={`Search ${view}`} />
      {since && !Number.isNaN(Date.parse(since)) && (
        <button type="button" onClick={() => setQuery({ since: undefined })}>
          Since {fullTime(since)} <span aria-hidden="true">✕</span>
          <span class="unseen">: show earlier calls too</span>
        </button>
      )}
    </>
  );
  return (
    <Page title="Sessions" about="Each chat's calls, across clients and projects." actions={actions}>
      <section class="card">{view === "calls" ? <FilteredCalls /> : <SessionList />}</section>
    </Page>
  );
}

export function Sessions({ id, query }: Route): VNode {
  if (id !== undefined) return <SessionPage session={id} />;
  return <Lists view={query.get("view") === "calls" ? "calls" : "sessions"} />;
}
