import type { ComponentChildren, VNode } from "preact";
import { useTool } from "../../api/use-data.ts";
import { href, route, setQuery, usePanel } from "../../state/route.ts";
import { useStore } from "../../state/store.ts";
import { Search, Switch } from "../../ui/controls.tsx";
import { clientName, duration } from "../../ui/format.ts";
import { Card, Empty, Meter } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { addressOf, type Call, CallDetails, messageOf, Outcome, toolLabel } from "./call-details.tsx";

const PAGE = 50;
const CHANGES = ["call.", "session.deleted", "memory.forgotten"];

/** On a scale from 1 ms to 100 s, by orders of magnitude. */
const lengthOf = (ms: number | null): number => Math.min(1, Math.log10(1 + (ms ?? 0)) / 5);

/** The list of failed calls, in one session or in all. */
export function failuresHref(session?: string, more: { q?: string; since?: string } = {}): string {
  return href("sessions", session, { view: session ? undefined : "calls", show: "failed", ...more });
}

interface CallFilter {
  failed: boolean;
  query: string | undefined;
  since: string | undefined;
}

export function useCallFilter(): CallFilter {
  const { show, q, since } = Object.fromEntries(useStore(route).query);
  return { failed: show === "failed", query: q, since };
}

export function FilterControls({ label }: { label: string }): VNode {
  const { failed, query } = useCallFilter();
  return (
    <>
      <Search label={label} query={query ?? ""} onSearch={(q) => setQuery({ q })} />
      <Switch
        label="Outcomes to show"
        value={failed ? "failed" : "all"}
        options={{ all: "All", failed: "Failed" }}
        onChange={(show) => setQuery({ show: show === "failed" ? show : undefined })}
      />
    </>
  );
}

function CallTable({ calls, mixed, empty }: { calls: Call[]; mixed: boolean; empty: ComponentChildren }): VNode {
  const panel = usePanel("call");
  const tool = (call: Call): VNode => (
    <>
      <button type="button" class="link mono" onClick={() => panel.open(addressOf(call))}>
        {toolLabel(call.tool)}
      </button>
      {call.cache && call.cache !== "miss" && <span class="tag extra">cached</span>}
      {call.recovery.length > 0 && <span class="tag warn extra">retried</span>}
      {call.message && <small>{messageOf(call)}</small>}
    </>
  );
  return (
    <>
      <Table
        rows={calls}
        keyOf={({ id }) => id}
        empty={empty}
        columns={[
          { name: "When", as: "muted", cell: ({ at }) => <Time at={at} exact /> },
          { name: "Tool", as: "main", cell: tool },
          mixed && {
            name: "Session",
            as: "extra short",
            cell: ({ session, client }) => <a href={href("sessions", session)}>{clientName(client)}</a>,
          },
          { name: "Outcome", cell: (call) => <Outcome {...call} /> },
          { name: "Length", as: "actions extra", cell: ({ ms }) => <Meter share={lengthOf(ms)} /> },
          { name: "Time", as: "number", cell: ({ ms }) => duration(ms) },
        ]}
      />
      {panel.value && <CallDetails address={panel.value} onClose={panel.close} />}
    </>
  );
}

/** The calls that fit the address's filter, in one session or in all. */
export function FilteredCalls({ session }: { session?: string }): VNode {
  const filter = useCallFilter();
  const { cursor: offset, buttons } = usePaging<number>(JSON.stringify(filter));
  type Listed = { calls: Call[]; next_offset: number | null };
  // A search may read the whole history, so it is not repeated for each new call.
  const freshness = { on: offset || filter.query ? [] : CHANGES, keep: true };
  const page = useTool<Listed>("session_calls", { session, ...filter, offset, limit: PAGE }, freshness);
  const empty = (
    <Empty title={filter.query ? "Nothing fits" : filter.failed ? "No failed calls" : "No calls"}>
      {filter.since && "The Overview also counts the calls of sessions that have been deleted."}
    </Empty>
  );
  return (
    <Loaded from={page}>
      {({ calls, next_offset }) => (
        <>
          <CallTable calls={calls} mixed={session === undefined} empty={empty} />
          {buttons(next_offset)}
        </>
      )}
    </Loaded>
  );
}

export function LatestCalls(): VNode {
  const latest = useTool<{ calls: Call[] }>("session_calls", { limit: 10 }, { on: CHANGES });
  return (
    <Card title="Latest calls" actions={<a href={href("sessions", undefined, { view: "calls" })}>All calls</a>}>
      <Loaded from={latest}>
        {({ calls }) => <CallTable calls={calls} mixed empty={<Empty title="No calls are kept" />} />}
      </Loaded>
    </Card>
  );
}
