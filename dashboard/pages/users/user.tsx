import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, fieldError } from "../../api/request.ts";
import { href } from "../../state/route.ts";
import { ActionButton, Confirm, Tick } from "../../ui/controls.tsx";
import { DialogButton } from "../../ui/dialog.tsx";
import { Field, Form, type Values } from "../../ui/form.tsx";
import { Facts } from "../../ui/layout.tsx";
import { Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { rightsOf } from "./groups.tsx";
import { InvitationLink } from "./invitation.tsx";
import type { GroupView, Invitation, UserView } from "./types.ts";

export const UserStatus = ({ status }: UserView): VNode => (
  <Status of={status} tone={({ active: "good", invited: "busy", disabled: "plain" } as const)[status]} />
);

function Erase({ name }: { name: string }): VNode {
  async function erase({ typed }: Values): Promise<string> {
    if (typed?.trim().toLowerCase() !== name) throw fieldError("typed", `Type ${name}.`);
    await call("user_erase", { name });
    return `${name} is erased.`;
  }
  return (
    <DialogButton label="Erase" title={`Erase ${name}`}>
      {() => (
        <Form submit="Erase" danger action={erase}>
          <p>
            Their memories, sessions, cases, secrets and audit go for good, with all that they shared with the team.
            Disabling keeps those.
          </p>
          <Field label="Type their name to confirm" name="typed" required />
        </Form>
      )}
    </DialogButton>
  );
}

function Membership({ user, groups }: { user: UserView; groups: GroupView[] }): VNode {
  function tick({ name }: GroupView): VNode {
    const claimed = user.claimed_groups.includes(name);
    const regroup = (joins: boolean): Promise<unknown> =>
      call("user_regroup", { name: user.name, [joins ? "join" : "leave"]: [name] });
    return <Tick label={`In ${name}`} checked={claimed || user.groups.includes(name)} work={!claimed && regroup} />;
  }
  const about = (group: GroupView): VNode => (
    <>
      {group.name}
      {user.claimed_groups.includes(group.name) && <span class="tag">by single sign-on</span>}
      <small>{rightsOf(group)}</small>
    </>
  );
  return (
    <Table
      rows={groups}
      keyOf={({ name }) => name}
      empty={<p class="muted">There are no groups, so they have no servers.</p>}
      columns={[
        { name: "Group", as: "main", cell: about },
        { name: "Member", cell: tick },
      ]}
    />
  );
}

export function UserDetails({ user, groups }: { user: UserView; groups: GroupView[] }): VNode {
  const { name, status, tokens, added_at, last_seen, claimed_groups } = user;
  const [invitation, setInvitation] = useState<Invitation | undefined>(undefined);
  const unmade = claimed_groups.filter((claimed) => !groups.some((group) => group.name === claimed));
  return (
    <>
      <Facts
        of={[
          ["Status", <UserStatus key="status" {...user} />],
          ["Added", <Time key="added" at={added_at} />],
          ["Last seen", last_seen ? <Time at={last_seen} /> : "never"],
          ["Their provider also names", unmade.join(", ")],
        ]}
      />
      <div class="row">
        <a href={href("tokens", undefined, { user: name })}>Tokens ({tokens})</a>
        <a href={href("audit", undefined, { user: name })}>Audit trail</a>
      </div>
      <Membership user={user} groups={groups} />
      {invitation && status !== "disabled" && <InvitationLink {...invitation} />}
      <div class="row">
        {status === "disabled" ? (
          <ActionButton
            label="Enable"
            work={() => call("user_enable", { name }).then(() => setInvitation(undefined))}
          />
        ) : (
          <>
            <ActionButton label="New link" work={() => call<Invitation>("user_invite", { name }).then(setInvitation)} />
            <Confirm label="Disable" what={name} work={() => call("user_disable", { name })}>
              Every token, grant, connection and run of theirs ends at once. Their data stays.
            </Confirm>
          </>
        )}
        <Erase name={name} />
      </div>
    </>
  );
}
