import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Access } from "../../../src/core/caller.ts";
import { whatItOpens } from "../../../src/core/token-wording.ts";
import { me, ownerMay } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { href } from "../../state/route.ts";
import { Copyable } from "../../ui/controls.tsx";
import { Choice, Field, Form, type Values, valuesOf } from "../../ui/form.tsx";
import type { UserView } from "../users/types.ts";
import { listIn, Warnings } from "../users/warnings.tsx";

interface Made {
  token: string;
  opens: string;
  warnings: string[];
}

const SCOPES = { read: "Read only", call: "Use tools" };
const FOR_ADMINS = { ...SCOPES, admin: "Admin: never give it to a model" };

const globsIn = (text: string | undefined): string[] | undefined => (text?.trim() ? listIn(text) : undefined);

export function NewToken({ users }: { users: UserView[] }): VNode {
  const [made, setMade] = useState<Made | undefined>(undefined);
  const [typed, setTyped] = useState<Values>({});
  const asksWhose = ownerMay("token_create");
  const { user = asksWhose ? undefined : me().user, scope = "call", tools } = typed;
  const colleagues = users.filter(({ status }) => status !== "disabled").map(({ name }) => [name, name]);
  const create = async (values: Values): Promise<void> =>
    setMade(await call<Made>("token_create", { ...values, tools: globsIn(values.tools) }));
  if (made) {
    return (
      <>
        <p role="status">Copy it now. Spine keeps only its hash, and cannot show it again.</p>
        <Copyable text={made.token} />
        <p>{made.opens}</p>
        <Warnings of={made.warnings} />
      </>
    );
  }
  return (
    <div onInput={({ target }) => setTyped(valuesOf((target as HTMLInputElement).form as HTMLFormElement))}>
      <Form submit="Create" action={create}>
        {asksWhose && (
          <>
            <Choice
              label="Whom is it for?"
              name="user"
              required
              of={{ "": "Choose…", owner: "Myself, the owner", ...Object.fromEntries(colleagues) }}
            />
            <small>
              For a new colleague, <a href={href("users")}>add a user</a> instead. They then have data of their own.
            </small>
          </>
        )}
        <Field label="Name" name="name" required hint="What it is for, such as laptop." />
        <Choice label="Scope" name="scope" of={me().scope === "admin" ? FOR_ADMINS : SCOPES} initial="call" />
        <Field label="Tools" name="tools" mono placeholder="memory_*, files__*" hint="Empty for all." />
        <Field label="Expires" name="expires" required initial="90d" hint="Such as 12h, 30d, 2030-01-31 or never." />
        {user && (
          <p class={user === "owner" ? "callout warn" : "callout"} role="status">
            {whatItOpens({ user, scope: scope as Access, tools: globsIn(tools) })}
          </p>
        )}
      </Form>
    </div>
  );
}
