import type { VNode } from "preact";
import { useTool } from "../../api/use-data.ts";
import { useQuery } from "../../state/route.ts";
import { Filter, Switch } from "../../ui/controls.tsx";
import { number } from "../../ui/format.ts";
import { Card, Empty, Meter } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import type { UserView } from "./types.ts";
import { userChoices } from "./user-names.ts";

type Row = { calls: number; errors: number } & Partial<Record<"user" | "server" | "tool", string>>;

const PAGE = 25;
const KEYS: Record<string, string> = { user: "User", server: "Server", tool: "Tool" };
const RANGES = { "": "Last 7 days", day: "Last 24 hours", month: "Last 30 days" };

export function Usage({ users }: { users: UserView[] }): VNode {
  const [by = "user", setBy] = useQuery("by");
  const [range] = useQuery("range");
  const [user] = useQuery("of");
  const found = useTool<{ usage: Row[] }>("usage_report", { by: [by], range, user }, { everyMs: 30_000 });
  const { cursor: from = 0, buttons } = usePaging<number>(`${by} ${range} ${user}`);
  const nameOf = (row: Row): string => String(row[by as keyof Row]);
  const actions = (
    <>
      <Filter label="Whose usage" name="of" of={userChoices(users)} />
      <Filter label="Period" name="range" of={RANGES} />
      <Switch label="Count by" value={by} options={KEYS} onChange={setBy} />
    </>
  );
  return (
    <Card title="Usage" actions={actions}>
      <Loaded from={found}>
        {({ usage }) => (
          <>
            <Table
              rows={usage.slice(from, from + PAGE)}
              keyOf={nameOf}
              empty={<Empty title="No calls in this period" />}
              columns={[
                { name: KEYS[by] ?? by, as: "main", cell: nameOf },
                { name: "Share", as: "spare", cell: ({ calls }) => <Meter share={calls / (usage[0]?.calls ?? 1)} /> },
                { name: "Calls", as: "number", cell: ({ calls }) => number(calls) },
                { name: "Errors", as: "number", cell: ({ errors }) => number(errors) },
              ]}
            />
            {buttons(from + PAGE < usage.length ? from + PAGE : null, ["More used", "Less used"])}
          </>
        )}
      </Loaded>
    </Card>
  );
}
