import type { VNode } from "preact";
import { me } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { beginSingleSignOn, useSignInMethods } from "../../api/single-sign-on.ts";
import { useTool } from "../../api/use-data.ts";
import { useDraft } from "../../state/drafts.ts";
import { href } from "../../state/route.ts";
import { ActionButton, Confirm, Copyable } from "../../ui/controls.tsx";
import { Card, Empty, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { CLIENTS } from "./steps.ts";

interface Token {
  id: string;
  name: string;
  kind: string;
  status: string;
  parent: string | null;
  expires_at: string | null;
  last_used: string | null;
}

interface Setup {
  client: string;
  made?: { id: string; token: string };
  /** The ids of the tokens that there were before. */
  earlier: string[];
}

/** A client uses the token that was made for it, or a grant that it has asked for since. */
function hasConnected({ made, earlier }: Setup, tokens: Token[]): boolean {
  const isNewGrant = ({ id, kind }: Token): boolean => kind === "oauth" && !earlier.includes(id);
  return tokens.some((token) => token.last_used !== null && (token.id === made?.id || isNewGrant(token)));
}

function Instructions({ setup, connected }: { setup: Setup; connected: boolean }): VNode {
  const { client, made } = setup;
  return (
    <>
      {!connected && (
        <ol class="setup-steps">
          {CLIENTS[client]?.(new URL("mcp", location.href).href, made?.token).map(({ say, copy }) => (
            <li key={say}>
              {say}
              {copy && <Copyable text={copy} />}
            </li>
          ))}
        </ol>
      )}
      {made && !connected && <p class="muted">The token in it acts as you. Keep it out of chats and repositories.</p>}
      <p class={connected ? "callout good" : "callout busy"} role="status">
        {connected ? `${client} is connected.` : "Waiting for it to connect…"}
      </p>
      {connected && (
        <p>
          If a server needs your own key or sign-in, give it under <a href={href("secrets")}>Secrets</a> or{" "}
          <a href={href("servers")}>Servers</a>.
        </p>
      )}
    </>
  );
}

function Clients({ tokens, onEnded }: { tokens: Token[]; onEnded(): void }): VNode {
  const disconnect = ({ id, name }: Token): VNode => (
    <Confirm label="Disconnect" what={name} look="quiet" work={() => call("token_revoke", { id }).then(onEnded)}>
      Its token ends at once, and so do its connections.
    </Confirm>
  );
  return (
    <Table
      rows={tokens}
      keyOf={({ id }) => id}
      empty={<Empty title="None yet" />}
      columns={[
        { name: "Client", as: "main", cell: ({ name }) => name },
        { name: "Last used", as: "muted", cell: ({ last_used: at }) => (at ? <Time at={at} /> : "never") },
        { name: "Ends", as: "extra muted", cell: ({ expires_at: at }) => (at ? <Time at={at} /> : "never") },
        { name: "Disconnect", as: "actions", cell: disconnect },
      ]}
    />
  );
}

export function Connect(): VNode {
  const [setup, setSetup] = useDraft<Setup | undefined>("connect", undefined);
  const methods = useSignInMethods();
  // A token's first use makes no event, and the person is in a terminal when it comes.
  const listed = useTool<{ tokens: Token[] }>(
    "token_list",
    {},
    { on: ["token."], everyMs: setup && 2000, urgent: true },
  );
  const tokens = listed.data?.tokens.filter(({ kind, status }) => /^(token|oauth)$/.test(kind) && status === "active");
  const connected = setup !== undefined && hasConnected(setup, tokens ?? []);
  const sso = methods.data?.sso;

  async function choose(client: string): Promise<void> {
    if (client === setup?.client && !connected) return;
    const { tokens: before } = await call<{ tokens: Token[] }>("token_list");
    const made = sso && me().linked ? undefined : await call<Setup["made"]>("token_create", { name: client });
    setSetup({ client, made, earlier: before.map(({ id }) => id) });
  }

  return (
    <Page title="Connect" about="Let your AI clients use this hub as you.">
      <Card title="Which client do you use?">
        <div class="stack">
          <Loaded from={methods}>
            {() => (
              <div class="row">
                {Object.keys(CLIENTS).map((client) => (
                  <ActionButton
                    key={client}
                    label={client}
                    look={client === setup?.client ? "primary" : undefined}
                    work={() => choose(client)}
                  />
                ))}
              </div>
            )}
          </Loaded>
          {setup && <Instructions setup={setup} connected={connected} />}
        </div>
      </Card>
      <Card title="Your clients">
        <Loaded from={listed}>{() => <Clients tokens={tokens ?? []} onEnded={() => setSetup(undefined)} />}</Loaded>
      </Card>
      {sso && !me().linked && (
        <Card title="Signing in again" actions={<ActionButton label={`Link ${sso}`} work={beginSingleSignOn} />}>
          <p>Once your account is linked, you can sign in from any browser without an invitation.</p>
        </Card>
      )}
    </Page>
  );
}
