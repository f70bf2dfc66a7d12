import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { type Loading, useTool } from "../../api/use-data.ts";
import { href } from "../../state/route.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { usePaging } from "../../ui/paging.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";

interface ListedRun {
  run: string;
  name?: string;
  status: string;
  started_at: string;
  /** The requests that it waits for. */
  approvals?: string[];
}

interface Runs {
  runs: ListedRun[];
  next_before?: string | null;
}

/** An access token that is no person's gets only the latest few. */
export function useRuns(filter: { name?: string; before?: string; limit?: number }): Loading<Runs> {
  const paged = may("workflow_runs");
  const tool = paged ? "workflow_runs" : may("workflow_status") && "workflow_status";
  return useTool(tool, paged ? filter : {}, { on: ["workflow."], keep: true });
}

/** The runs of one workflow, or of all. */
export function RunList({ name }: { name?: string }): VNode {
  const { cursor: before, buttons } = usePaging<string>();
  const listed = useRuns({ name, before });
  const link = (one: ListedRun): VNode => (
    <a href={href("workflows", one.run)}>{name ? <Time at={one.started_at} exact /> : (one.name ?? "Unsaved steps")}</a>
  );
  return (
    <Card title="Runs">
      <Loaded from={listed}>
        {({ runs, next_before }) => (
          <>
            <Table
              rows={runs}
              keyOf={({ run }) => run}
              empty={<Empty title="No runs yet">A run survives a crash, and shows here step by step.</Empty>}
              columns={[
                { name: name ? "Started" : "Run", as: "main", cell: link },
                { name: "Status", cell: ({ status }) => <Status of={status} /> },
                !name && {
                  name: "Started",
                  as: "number muted",
                  cell: ({ started_at }) => <Time at={started_at} exact />,
                },
              ]}
            />
            {buttons(next_before)}
          </>
        )}
      </Loaded>
    </Card>
  );
}
