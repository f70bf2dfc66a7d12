import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import { usePanel, useQuery } from "../../state/route.ts";
import { Search } from "../../ui/controls.tsx";
import { Dialog, DialogButton } from "../../ui/dialog.tsx";
import { Card, Empty, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { Groups } from "./groups.tsx";
import { AddUser } from "./invitation.tsx";
import type { GroupView, UserView } from "./types.ts";
import { Usage } from "./usage.tsx";
import { UserDetails, UserStatus } from "./user.tsx";

const FRESHNESS = { on: ["user.", "group.", "config."], everyMs: 30_000 };
const SEARCHED_FROM = 10;

export function Users(): VNode {
  const listed = useTool<{ users: UserView[] }>("user_list", {}, FRESHNESS);
  const grouped = useTool<{ groups: GroupView[] }>("group_list", {}, FRESHNESS);
  const [users, groups] = [listed.data?.users ?? [], grouped.data?.groups ?? []];
  const [query = "", setQuery] = useQuery("q");
  const panel = usePanel("user");
  const shown = users.find(({ name }) => name === panel.value);
  const groupsOf = ({ name }: UserView): string =>
    groups.flatMap((group) => (group.members.includes(name) ? group.name : [])).join(", ");
  const opener = (user: UserView): VNode => (
    <>
      <button type="button" class="link" onClick={() => panel.open(user.name)}>
        {user.name}
      </button>
      <small>{grouped.data && (groupsOf(user) || "In no group, so no servers")}</small>
    </>
  );
  const add = (
    <DialogButton label="Add user" look="primary">
      {() => <Loaded from={grouped}>{() => <AddUser groups={groups} />}</Loaded>}
    </DialogButton>
  );
  const searchable = users.length > SEARCHED_FROM || query !== "";
  return (
    <Page title="Users" about="Each has their own memories and keys, and the servers of their groups." actions={add}>
      <Card title="People" actions={searchable && <Search label="Search users" query={query} onSearch={setQuery} />}>
        <Loaded from={listed}>
          {() => (
            <Table
              rows={users.filter((user) => `${user.name} ${groupsOf(user)}`.includes(query.toLowerCase()))}
              keyOf={({ name }) => name}
              empty={
                query ? (
                  <Empty title="Nobody matches" />
                ) : (
                  <Empty title="Only you use this hub">Add a colleague, and send them their link.</Empty>
                )
              }
              columns={[
                { name: "Name", as: "main", cell: opener },
                { name: "Status", cell: (user) => <UserStatus {...user} /> },
                { name: "Last seen", as: "number muted", cell: ({ last_seen }) => <Time at={last_seen} /> },
              ]}
            />
          )}
        </Loaded>
      </Card>
      <Loaded from={grouped}>{() => <Groups groups={groups} />}</Loaded>
      {may("usage_report") && <Usage users={users} />}
      {shown && (
        <Dialog side title={shown.name} onClose={panel.close}>
          <UserDetails user={shown} groups={groups} />
        </Dialog>
      )}
    </Page>
  );
}
