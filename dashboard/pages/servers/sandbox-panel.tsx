import type { VNode } from "preact";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { ActionButton, Confirm } from "../../ui/controls.tsx";
import { Field, Form } from "../../ui/form.tsx";
import { Card } from "../../ui/layout.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";

type Rules = Record<"read" | "write" | "network", string[]>;

interface SandboxView {
  name: string;
  rules: Rules | null;
  version: string;
  refused: { kind: keyof Rules; target: string; at: string }[];
}

type Change = (change: object) => Promise<unknown>;

const ATTEMPTS = { network: "Connect to", write: "Write", read: "Read" };

const linesOf = (text = ""): string[] => text.split("\n").flatMap((line) => line.trim() || []);

function Refusals({ refused, change }: Pick<SandboxView, "refused"> & { change: Change }): VNode {
  return (
    <Table
      rows={refused}
      keyOf={({ kind, target }) => `${kind} ${target}`}
      empty={<p class="muted">It has refused nothing lately.</p>}
      columns={[
        {
          name: "Refused",
          as: "main",
          cell: ({ kind, target }) => (
            <>
              {ATTEMPTS[kind]} <code>{target}</code>
            </>
          ),
        },
        { name: "When", cell: ({ at }) => <Time at={at} /> },
        {
          name: "Actions",
          as: "actions",
          // A refused file may not exist yet, so its folder is the user's to choose.
          cell: ({ kind, target }) =>
            kind === "network" &&
            !target.includes(" ") && <ActionButton label="Always allow" work={() => change({ network: [target] })} />,
        },
      ]}
    />
  );
}

function RulesForm({
  draft,
  rules,
  version,
  change,
}: {
  draft: string;
  rules: Rules;
  version: string;
  change: Change;
}): VNode {
  const list = (name: keyof Rules): object => ({ initial: rules[name].join("\n"), rows: 2, mono: true });
  return (
    <Form
      submit="Save the sandbox"
      draft={draft}
      version={version}
      action={async ({ network, write, read }, began) => {
        await change({
          replace: true,
          version: began,
          network: linesOf(network),
          write: linesOf(write),
          read: linesOf(read),
        });
        return "The sandbox is saved.";
      }}
    >
      <Field
        name="network"
        label="Hosts that it may reach"
        hint="One a line, such as api.github.com, *.example.com or localhost:5432. You are asked about any other."
        {...list("network")}
      />
      <Field name="write" label="Further folders that it may write" {...list("write")} />
      <Field name="read" label="Hidden files and folders that it may read" {...list("read")} />
    </Form>
  );
}

/** A local server's sandbox. There is none for a remote server, or for anyone but the home's owner. */
export function SandboxPanel({ name, project }: { name: string; project?: string }): VNode | null {
  const fresh = { on: ["config.", "approval."], everyMs: 5000 };
  const { data } = useTool<{ servers: SandboxView[] }>("sandbox_list", { project }, fresh);
  const server = data?.servers.find((one) => one.name === name);
  if (!server) return null;
  const change: Change = (more) => call("sandbox_set", { name, project, ...more });
  if (!server.rules) {
    return (
      <Card title="Sandbox" actions={<ActionButton label="Turn the sandbox on" work={() => change({})} />}>
        <p>
          This server can read and send whatever you can. In a sandbox it writes only its project, cannot read your keys
          or your clients' settings, and reaches a host only when you allow it. Turning it on restarts the server.
        </p>
      </Card>
    );
  }
  const turnOff = (
    <Confirm label="Turn off" what={`the sandbox of ${name}`} work={() => change({ enabled: false })}>
      The server restarts, and can then read and send whatever you can. Its lists of hosts and folders are dropped.
    </Confirm>
  );
  return (
    <Card title="Sandbox" actions={turnOff}>
      <div class="stack">
        <p>It writes only its project, and cannot read your keys or your clients' settings.</p>
        <Refusals refused={server.refused} change={change} />
        <RulesForm draft={`sandbox:${project}:${name}`} rules={server.rules} version={server.version} change={change} />
      </div>
    </Card>
  );
}
