import type { VNode } from "preact";
import { may, me } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { href, useQuery } from "../../state/route.ts";
import { Confirm, Filter, Switch } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Card, Empty, Page } from "../../ui/layout.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { userChoices, useUsers } from "../users/user-names.ts";
import { NewToken } from "./new-token.tsx";

interface Token {
  id: string;
  name: string;
  kind: string;
  user: string;
  scope: string;
  tools: string[] | null;
  status: string;
  created_at: string;
  expires_at: string | null;
  last_used: string | null;
}

const SHOWN: Record<string, string> = { "": "Active", all: "All" };

function Name({ id, name, kind, user, scope, tools, created_at }: Token): VNode {
  return (
    <>
      {name}
      {id === me().token?.id ? (
        <span class="tag busy">this page</span>
      ) : (
        kind === "oauth" && <span class="tag">OAuth</span>
      )}
      <small>
        {[user, scope, tools?.join(", ")].filter(Boolean).join(" · ")} · made <Time at={created_at} exact />
      </small>
    </>
  );
}

function Revoke({ id, name, user, status }: Token): VNode {
  if (status !== "active") return <Status of={status} />;
  const what = user === me().user ? name : `${name} of ${user}`;
  const revoke = (): Promise<string> => call("token_revoke", { id }).then(() => `${what} is revoked.`);
  return (
    <Confirm label="Revoke" what={what} look="quiet" work={revoke}>
      Its connections end at once, and so do the limited tokens that were made with it.
      {user !== me().user && " To end all that someone has, disable them on the Users page."}
    </Confirm>
  );
}

export function Tokens(): VNode {
  const [shown = "", setShown] = useQuery("show");
  const [user] = useQuery("user");
  const users = useUsers();
  const listed = useTool<{ tokens: Token[] }>("token_list", { user }, { on: ["token.", "user."], everyMs: 30_000 });
  const actions = (
    <>
      {may("audit_query") && <a href={href("audit", undefined, { about: "token" })}>Audit trail</a>}
      <DialogButton label="New token" look="primary">
        {() => <NewToken users={users} />}
      </DialogButton>
    </>
  );
  const filters = (
    <>
      {users.length > 0 && <Filter label="Whose tokens" name="user" of={userChoices(users)} />}
      <Switch label="Tokens to show" value={shown} options={SHOWN} onChange={setShown} />
    </>
  );
  return (
    <Page title="Access tokens" about="What may reach this hub over the network, and as whom." actions={actions}>
      <Card title="Access tokens and sign-ins" actions={filters}>
        <Loaded from={listed}>
          {({ tokens }) => (
            <Table
              rows={tokens.filter(({ status }) => shown === "all" || status === "active")}
              keyOf={({ id }) => id}
              empty={<Empty title="No tokens" />}
              columns={[
                { name: "Name", as: "main", cell: (token) => <Name {...token} /> },
                { name: "Last used", as: "muted spare", cell: ({ last_used }) => <Time at={last_used} /> },
                {
                  name: "Expires",
                  as: "extra muted",
                  cell: ({ expires_at }) => (expires_at ? <Time at={expires_at} /> : "never"),
                },
                { name: "Revoke", as: "actions", cell: (token) => <Revoke {...token} /> },
              ]}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
