import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { useData } from "../../api/use-data.ts";
import { href, usePanel } from "../../state/route.ts";
import { Dialog, DialogButton } from "../../ui/dialog.tsx";
import { Empty, Page } from "../../ui/layout.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { NewSecret, type Secret, SecretDetails, type Stored, usersOf } from "./secret-details.tsx";

async function load(signal: AbortSignal): Promise<Secret[]> {
  const read = async (tool: string): Promise<Secret[]> =>
    may(tool) ? (await call<{ secrets: Secret[] }>(tool, {}, signal)).secrets : [];
  const all = new Map<string, Secret>();
  for (const part of (await Promise.all([read("secret_list"), read("secret_uses")])).flat()) {
    const known = all.get(part.name) ?? { state: "missing", servers: [], settings: [] };
    all.set(part.name, { ...known, ...part });
  }
  return [...all.values()].sort((a, b) => a.name.localeCompare(b.name));
}

function State({ state }: Secret): VNode {
  if (state === "missing") return <Status of="missing" tone="bad" />;
  return state === "pending" ? <Status of="needs a value" tone="warn" /> : <Status of={state} />;
}

export function Secrets(): VNode {
  const listed = useData("secrets", load, { on: ["credential.", "config."] });
  const panel = usePanel("secret");
  const [stored, setStored] = useState<Stored | undefined>(undefined);
  const named = (name: string | undefined): Secret | undefined => listed.data?.find((secret) => secret.name === name);
  const opened = named(panel.value);
  const warnings = [...(stored?.warnings ?? []), named(stored?.name)?.warning].filter(Boolean);
  const storing = (close: () => void) => (result?: Stored) => {
    setStored(result);
    close();
  };
  const actions = (
    <>
      {may("chronicle_query") && <a href={href("audit", undefined, { about: "credential" })}>Audit trail</a>}
      <DialogButton label="New secret" look="primary">
        {(close) => <NewSecret secrets={listed.data ?? []} onStored={storing(close)} />}
      </DialogButton>
    </>
  );
  const name = (secret: Secret): VNode => (
    <>
      <button type="button" class="link mono" onClick={() => panel.open(secret.name)}>
        {secret.name}
      </button>
      <small>{secret.warning ?? (usersOf(secret) && `Used by ${usersOf(secret)}`)}</small>
    </>
  );
  return (
    <Page title="Secrets" about="Encrypted, and never shown to a model." actions={actions}>
      {stored && (
        <p class={`callout ${warnings.length > 0 ? "warn" : "good"}`} role="status">
          {[`${stored.name} is stored.`, ...warnings].join(" ")}
        </p>
      )}
      <section class="card">
        <Loaded from={listed}>
          {(secrets) => (
            <Table
              rows={secrets}
              keyOf={(secret) => secret.name}
              empty={<Empty title="The vault is empty">The keys of the servers that you add go here.</Empty>}
              columns={[
                { name: "Name", as: "main", cell: name },
                { name: "State", cell: (secret) => <State {...secret} /> },
                { name: "Lent to", as: "extra muted short", cell: ({ target }) => target },
                { name: "Changed", as: "extra muted", cell: ({ updated_at }) => <Time at={updated_at} /> },
                { name: "Last used", as: "number muted spare", cell: ({ last_used_at }) => <Time at={last_used_at} /> },
              ]}
            />
          )}
        </Loaded>
      </section>
      {opened && (
        <Dialog title={opened.name} onClose={panel.close}>
          <SecretDetails secret={opened} onStored={storing(panel.close)} onErased={storing(panel.close)} />
        </Dialog>
      )}
    </Page>
  );
}
