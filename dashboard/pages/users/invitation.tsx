import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { invitationLink } from "../../../src/core/invitation-link.ts";
import { call } from "../../api/request.ts";
import { Copyable } from "../../ui/controls.tsx";
import { Check, Field, Form, type Values } from "../../ui/form.tsx";
import { Time } from "../../ui/time.tsx";
import { rightsOf } from "./groups.tsx";
import type { GroupView, Invitation } from "./types.ts";
import { Warnings } from "./warnings.tsx";

const ONLY_HERE =
  "This address works only on this machine. Set serve.publicUrl in Settings to the one that others reach.";

export function InvitationLink({ user, link, code, expires_at, warnings }: Invitation): VNode {
  const isLocal = !link && ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
  return (
    <>
      <p role="status">
        Send this link to {user} alone. It signs them in once, and shows how to connect their client.
        {expires_at && (
          <>
            {" "}
            It lasts until <Time at={expires_at} exact />.
          </>
        )}
      </p>
      <Copyable text={link ?? invitationLink(location.origin + location.pathname, code)} />
      <Warnings of={isLocal ? [...warnings, ONLY_HERE] : warnings} />
    </>
  );
}

export function AddUser({ groups }: { groups: GroupView[] }): VNode {
  const [made, setMade] = useState<Invitation | undefined>(undefined);
  async function add(values: Values): Promise<void> {
    const chosen = groups.map(({ name }) => name).filter((name) => values[`group ${name}`]);
    setMade(await call<Invitation>("user_add", { name: values.name, groups: chosen }));
  }
  if (made) return <InvitationLink {...made} />;
  return (
    <Form submit="Add" action={add}>
      <Field label="Name" name="name" required hint="One word or an email address." />
      {groups.map((group) => (
        <Check
          key={group.name}
          label={`In the group ${group.name}`}
          name={`group ${group.name}`}
          hint={rightsOf(group)}
          initial={groups.length === 1}
        />
      ))}
    </Form>
  );
}
