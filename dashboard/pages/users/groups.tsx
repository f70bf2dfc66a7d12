import type { VNode } from "preact";
import { call } from "../../api/request.ts";
import { Confirm } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { Card, Empty } from "../../ui/layout.tsx";
import { Table } from "../../ui/table.tsx";
import type { GroupView } from "./types.ts";
import { listIn, Warnings } from "./warnings.tsx";

export function rightsOf({ servers, tools }: GroupView): string {
  return tools.includes("*") ? "Every server and tool" : [...servers, ...tools].join(", ") || "No servers";
}

interface GroupFormProps {
  group?: GroupView;
  close(): void;
}

function GroupForm({ group, close }: GroupFormProps): VNode {
  async function save({ name = group?.name, servers, tools }: Values, version = "nothing"): Promise<void> {
    await call("group_set", { name, servers: listIn(servers), tools: listIn(tools), version });
  }
  return (
    <Form submit="Save" draft={`group:${group?.name ?? ""}`} version={group?.version} action={save} onDone={close}>
      {!group && (
        <Field label="Name" name="name" required hint="With single sign-on, the name that the provider has." />
      )}
      <Field
        label="Servers"
        name="servers"
        mono
        initial={group?.servers.join(", ")}
        hint="Whole servers, by name, between commas."
      />
      <Field
        label="Further tools"
        name="tools"
        mono
        initial={group?.tools.join(", ")}
        hint="Such as files__read_* or github_*. A lone * is every server and tool."
      />
    </Form>
  );
}

function Name(group: GroupView): VNode {
  return (
    <>
      <DialogButton label={group.name} title={`${group.name}: servers and tools`} look="link">
        {(close) => <GroupForm group={group} close={close} />}
      </DialogButton>
      <small>{rightsOf(group)}</small>
      <Warnings of={group.warnings} />
    </>
  );
}

function Remove({ name, members }: GroupView): VNode {
  return (
    <Confirm label="Remove" what={name} look="quiet" work={() => call("group_remove", { name })}>
      It has {counted(members.length, "member")}. They keep only what their other groups have.
    </Confirm>
  );
}

export function Groups({ groups }: { groups: GroupView[] }): VNode {
  const actions = <DialogButton label="New group">{(close) => <GroupForm close={close} />}</DialogButton>;
  return (
    <Card title="Groups" actions={actions}>
      <Table
        rows={groups}
        keyOf={({ name }) => name}
        empty={<Empty title="No groups">Without one, a user has no servers.</Empty>}
        columns={[
          { name: "Group", as: "main", cell: (group) => <Name {...group} /> },
          { name: "Members", as: "number", cell: ({ members }) => members.length },
          { name: "Remove", as: "actions", cell: (group) => <Remove {...group} /> },
        ]}
      />
    </Card>
  );
}
