import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { href, useQuery } from "../../state/route.ts";
import { Switch } from "../../ui/controls.tsx";
import { duration, number, percent } from "../../ui/format.ts";
import { Card, Empty, Meter, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { ServerTable, useServers } from "../servers/server-table.tsx";
import { toolLabel } from "../sessions/call-details.tsx";
import { failuresHref, LatestCalls } from "../sessions/calls.tsx";
import { Charts } from "./charts.tsx";
import { Figures } from "./figures.tsx";
import { Guide } from "./guide.tsx";
import type { Statistics } from "./statistics.ts";

const RANGES = { hour: "Hour", day: "Day", week: "Week", month: "30 days" };
const ROWS = 6;
const SEVERITY = ["down", "degraded", "healthy", "idle", "disabled"];

function Health(): VNode {
  const servers = useServers();
  return (
    <Card title="Service health" actions={<a href={href("servers")}>All servers</a>}>
      <Loaded from={servers}>
        {(all) => (
          <ServerTable
            servers={all.toSorted((a, b) => SEVERITY.indexOf(a.status) - SEVERITY.indexOf(b.status)).slice(0, ROWS)}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Busiest({ tools, since }: Statistics): VNode {
  const linked = may("session_calls");
  const failures = ({ tool, errors, calls }: Statistics["tools"][number]): VNode | string =>
    linked && errors > 0 ? (
      <a class="errors" href={failuresHref(undefined, { q: tool, since })}>
        {percent(errors, calls)}
      </a>
    ) : (
      percent(errors, calls)
    );
  return (
    <Card title="Busiest tools">
      <Table
        rows={tools.slice(0, ROWS)}
        keyOf={({ tool }) => tool}
        empty={<Empty title="No calls in this period" />}
        columns={[
          {
            name: "Tool",
            as: "main",
            cell: ({ tool }) => (
              <a
                class="mono"
                href={linked ? href("sessions", undefined, { view: "calls", q: tool, since }) : href("tools", tool)}
              >
                {toolLabel(tool)}
              </a>
            ),
          },
          { name: "Share", as: "actions spare", cell: ({ calls }) => <Meter share={calls / (tools[0]?.calls ?? 1)} /> },
          { name: "Calls", as: "number", cell: ({ calls }) => number(calls) },
          { name: "Errors", as: "number", cell: failures },
          { name: "Mean", as: "number spare", cell: ({ mean_ms }) => duration(mean_ms) },
        ]}
      />
    </Card>
  );
}

export function Overview(): VNode {
  const [chosen = "", setRange] = useQuery("period");
  const range = Object.hasOwn(RANGES, chosen) ? (chosen as keyof typeof RANGES) : "day";
  const [counting, setCounting] = useState(false);
  const everyMs = counting ? 1000 : 30_000;
  const statistics = useTool<Statistics>(
    "call_statistics",
    { range },
    { on: ["call."], gapMs: counting ? 0 : 1000, everyMs, keep: true },
  );
  useEffect(() => setCounting(statistics.data?.partial ?? false), [statistics.data]);
  return (
    <Page
      title="Overview"
      about={counting && "Still counting earlier calls…"}
      actions={<Switch label="Period" value={range} options={RANGES} onChange={setRange} />}
    >
      <Loaded from={statistics}>
        {(data) => (
          <>
            {!data.any_calls && <Guide />}
            <Figures of={data} />
            {data.any_calls && <Charts of={data} />}
            <div class="columns">
              {may("services_status") && <Health />}
              <Busiest {...data} />
            </div>
            {data.any_calls && may("session_calls") && <LatestCalls />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
