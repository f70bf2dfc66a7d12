import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isFullAdmin, may, me } from "../../api/account.ts";
import { call, failureOf, requestJson } from "../../api/request.ts";
import { href } from "../../state/route.ts";
import { askFirst } from "../../ui/confirm.tsx";
import { ActionButton, Confirm, Copyable } from "../../ui/controls.tsx";
import { Choice, Field, Form, type Values } from "../../ui/form.tsx";
import { capital, words } from "../../ui/format.ts";
import { Facts } from "../../ui/layout.tsx";
import { Time } from "../../ui/time.tsx";

const TYPES = ["api_key", "service_token", "deployment_token", "webhook_secret", "database_connection"];

/** A secret with what refers to it. One that is only referred to has the state `missing`. */
export interface Secret {
  name: string;
  state: string;
  credential_type?: string | null;
  target?: string | null;
  updated_at?: string;
  expires_at?: string | null;
  last_used_at?: string | null;
  servers: string[];
  settings: string[];
  given_to_client?: boolean;
  warning?: string;
}

export interface Stored {
  name: string;
  warnings: string[];
}

export function usersOf({ servers, settings, given_to_client }: Secret): string {
  const users = [...servers.map((name) => `the server ${name}`), ...settings.map((name) => `the setting "${name}"`)];
  if (given_to_client && servers.length === 0) users.push("a server in a client's own file");
  return new Intl.ListFormat("en-GB").format(users);
}

export function confirmReplacing(name: string, old?: Secret): Promise<void> {
  const users = old && usersOf(old);
  const text = `${name} has a value already, which will be lost for good.${users ? ` It is used by ${users}.` : ""}`;
  return askFirst({ title: `Replace ${name}?`, label: "Replace", text });
}

const store = ({ name, value, ...rest }: Values, replaces: string | null | undefined): Promise<Stored> =>
  call("secret_set", { ...rest, name: name?.trim(), value: value?.trim(), replaces });

// This is a text area, since a password field would join the lines of a private key.
const valueField = (label: string): VNode => <Field label={label} name="value" rows={3} mono required />;

export function NewSecret({ secrets, onStored }: { secrets: Secret[]; onStored(stored: Stored): void }): VNode {
  async function add(values: Values): Promise<void> {
    const name = values.name?.trim() ?? "";
    const stored = await store(values, null).catch(async (error) => {
      if (failureOf(error).type !== "conflict") throw error;
      await confirmReplacing(
        name,
        secrets.find((secret) => secret.name === name),
      );
      return store(values, undefined);
    });
    onStored(stored);
  }
  const types = Object.fromEntries(TYPES.map((type) => [type, capital(words(type)).replace("Api", "API")]));
  return (
    <Form submit="Store" action={add}>
      <Field label="Name" name="name" mono required />
      {valueField("Value")}
      <Choice
        label="Type"
        name="type"
        of={{ "": "None", ...types }}
        hint="With a type, an assistant may ask you to lend it to one server."
      />
      <Field label="That server" name="target" />
    </Form>
  );
}

interface DetailsProps {
  secret: Secret;
  onStored(stored: Stored): void;
  onErased(): void;
}

export function SecretDetails({ secret, onStored, onErased }: DetailsProps): VNode {
  const { name, state, credential_type, target, expires_at, updated_at, servers, settings, warning } = secret;
  const [value, setValue] = useState<string | undefined>(undefined);
  const users = usersOf(secret);
  const hasValue = state !== "missing" && state !== "pending";
  async function reveal(): Promise<void> {
    const path = `api/secrets/${encodeURIComponent(name)}`;
    setValue((await requestJson<{ value: string }>(path, { method: "POST" })).value);
  }
  async function erase(): Promise<string> {
    await call("secret_remove", { name });
    onErased();
    return `${name} is erased.`;
  }
  async function replace(values: Values, version: string | undefined): Promise<void> {
    if (hasValue) await confirmReplacing(name, secret);
    onStored(await store({ ...values, name }, version ?? null));
  }
  const links = [
    ...servers.map((server) => (may("services_status") ? <a href={href("servers", server)}>{server}</a> : server)),
    ...settings.map((setting) => <a href={href("settings")}>{setting}</a>),
  ];
  return (
    <>
      {warning && <p class="callout warn">{warning}</p>}
      <Facts
        of={[
          ["In the config", <code key="reference">{`\${${me().user === "owner" ? "" : "user-"}secret:${name}}`}</code>],
          ["Used by", links.length > 0 && <span class="row">{links}</span>],
          ["Type", credential_type && words(credential_type)],
          ["Lent to", target],
          ["Expires", expires_at && <Time at={expires_at} />],
        ]}
      />
      {value !== undefined && <Copyable text={value} />}
      {state !== "missing" && (
        <div class="row">
          {value === undefined && state === "active" && isFullAdmin() && me().token?.kind === "browser" && (
            <ActionButton label="Show value" work={reveal} />
          )}
          <Confirm label="Erase" what={name} work={erase}>
            It is erased for good.{" "}
            {users ? `It is used by ${users}, which will stop working.` : "Nothing in the config uses it."}
          </Confirm>
        </div>
      )}
      <Form submit="Store" version={updated_at} action={replace}>
        {valueField(hasValue ? "New value" : "Value")}
      </Form>
    </>
  );
}
