import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { href, type Route } from "../../state/route.ts";
import { NONE, words } from "../../ui/format.ts";
import { Card, Empty, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { RunPage } from "./run.tsx";
import { RunList } from "./run-list.tsx";
import { WorkflowPage } from "./workflow.tsx";

const RUN_ID = /^run_[0-9a-z]{21}$/;

interface Listed {
  workflows: { name: string; description: string; tool: string; inputs: string[] }[];
  trigger_problems?: { workflow: string; problem: string }[];
}

function Saved({ workflows, trigger_problems = [] }: Listed): VNode {
  return (
    <>
      {trigger_problems.map(({ workflow, problem }) => (
        <p key={workflow + problem} class="callout warn">
          The trigger of {workflow}: {problem}
        </p>
      ))}
      <Card title="Saved workflows">
        <Table
          rows={workflows}
          keyOf={({ name }) => name}
          empty={<Empty title="None saved" />}
          columns={[
            {
              name: "Workflow",
              as: "main",
              cell: ({ name, tool, description }) => (
                <>
                  <a href={may("workflow_get") ? href("workflows", name) : href("tools", tool)}>{name}</a>
                  <small>{description}</small>
                </>
              ),
            },
            { name: "Inputs", as: "extra muted short", cell: ({ inputs }) => inputs.map(words).join(", ") || NONE },
          ]}
        />
      </Card>
    </>
  );
}

function WorkflowList(): VNode {
  const listed = useTool<Listed>("workflow_status", {}, { on: ["workflow."] });
  return (
    <Page title="Workflows" about="Save one from a session or a pattern, or ask your assistant to write one.">
      <Loaded from={listed}>{(data) => <Saved {...data} />}</Loaded>
      <RunList />
    </Page>
  );
}

export function Workflows({ id }: Route): VNode {
  if (id === undefined) return <WorkflowList />;
  return RUN_ID.test(id) ? <RunPage id={id} /> : <WorkflowPage name={id} />;
}
