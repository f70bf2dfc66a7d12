import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ownerMay } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { type Loading, useTool } from "../../api/use-data.ts";
import { go, href } from "../../state/route.ts";
import { Code } from "../../ui/code.tsx";
import { ActionButton, Confirm } from "../../ui/controls.tsx";
import { duration } from "../../ui/format.ts";
import { Card, Empty, Facts, Page } from "../../ui/layout.tsx";
import { Loaded, Status } from "../../ui/status.tsx";
import { Time } from "../../ui/time.tsx";
import { ToolTable, useTools } from "../tools/tool-table.tsx";
import { CheckResult, type ServerCheck, testServer } from "./check.tsx";
import { Connection } from "./connection.tsx";
import { DefinitionChanges } from "./definition-changes.tsx";
import { LoginControls } from "./login.tsx";
import { SandboxPanel } from "./sandbox-panel.tsx";
import { ServerClients } from "./server-clients.tsx";
import { problemOf, type Server, type Slot } from "./server-table.tsx";
import { type ServerTool, ToolSettings } from "./tool-settings.tsx";

const BREAKER: Record<string, string> = { open: "Paused after failures", half_open: "Being tried again" };

interface Checking {
  server: Server;
  onChecked(check: ServerCheck | undefined): void;
}

function Controls({ server: { name, project, status, client }, onChecked }: Checking): VNode {
  const disabled = status === "disabled";
  const slot = { name, project };
  const checking = (work: () => Promise<ServerCheck | undefined>) => async (): Promise<void> => {
    onChecked(undefined);
    onChecked(await work());
  };
  async function flip(): Promise<ServerCheck | undefined> {
    await call("server_switch", { ...slot, disabled: !disabled });
    return disabled ? testServer(slot) : undefined;
  }
  async function remove(): Promise<string> {
    await call("server_remove", slot);
    go(href("servers"));
    return `${name} is removed.`;
  }
  const test = !disabled && <ActionButton label="Test" work={checking(() => testServer(slot))} />;
  if (client) return <>{test}</>;
  return (
    <>
      {test}
      {!disabled && (
        <Confirm label="Restart" what={name} work={checking(() => call("server_restart", slot))}>
          It is restarted for every client. Calls in flight fail, and what it holds, such as a browser or a login, is
          lost.
        </Confirm>
      )}
      <ActionButton label={disabled ? "Enable" : "Disable"} work={checking(flip)} />
      <Confirm label="Remove" what={name} work={remove}>
        Its entry is taken out of the config. Its keys stay in Secrets.
      </Confirm>
    </>
  );
}

function State({ server, tested }: { server: Server; tested: boolean }): VNode {
  const { project, type, status, latency_ms, breaker, last_error, last_error_at, next_attempt, output } = server;
  return (
    <Card title="State">
      <Facts
        of={[
          ["Status", <Status key="status" of={status} />],
          ["Kind", type],
          ["Started by", server.client && `${server.client}. Edit, switch off or remove it there.`],
          ["Project", project],
          ["Ping", latency_ms && duration(latency_ms)],
          ["Calls", breaker && BREAKER[breaker]],
          ["Last error", last_error_at && <Time at={last_error_at} />],
          ["Next attempt", next_attempt && <Time at={next_attempt} exact />],
        ]}
      />
      {last_error && !tested && <p class={`callout ${status === "down" ? "bad" : "plain"}`}>{problemOf(server)}</p>}
      {type === "stdio" && Boolean(output?.length) && (
        <div class="stack">
          <h3>What it last printed</h3>
          <Code value={output?.join("\n")} />
        </div>
      )}
    </Card>
  );
}

/** What the owner sees: all that can be changed. */
function Managed({ server, onChecked, tested }: Checking & { tested: boolean }): VNode {
  const slot = { name: server.name, project: server.project };
  type Described = { entry?: string; version?: string; tools: ServerTool[] };
  const described = useTool<Described>("server_get", slot, { on: ["config.", "service."], everyMs: 5000 });
  const { entry, version } = described.data ?? {};
  return (
    <>
      <div class="columns">
        <div class="stack">
          <State server={server} tested={tested} />
          {ownerMay("client_list") && <ServerClients server={server} />}
        </div>
        {entry && !server.client && <Connection slot={slot} text={entry} version={version} onChecked={onChecked} />}
      </div>
      {server.type === "stdio" && <SandboxPanel {...slot} />}
      <DefinitionChanges only={server.name} />
      <Loaded from={described}>{({ tools }) => <ToolSettings server={server} tools={tools} />}</Loaded>
    </>
  );
}

function Watched({ server }: { server: Server }): VNode {
  const { name, project, type } = server;
  const tools = useTools(project);
  return (
    <>
      <State server={server} tested={false} />
      <DefinitionChanges only={name} />
      {type !== "service" && (
        <Card title="Tools">
          <Loaded from={tools}>
            {(all) => <ToolTable tools={all.filter((tool) => tool.server === name)} project={project} />}
          </Loaded>
        </Card>
      )}
    </>
  );
}

interface ServerPageProps extends Slot {
  client: string | undefined;
  servers: Loading<Server[]>;
}

export function ServerPage({ name, project, client, servers }: ServerPageProps): VNode {
  const [check, setCheck] = useState<ServerCheck | undefined>(undefined);
  const named = servers.data?.filter((one) => one.name === name) ?? [];
  const server =
    named.find((one) => one.project === project && one.client === client) ??
    named.find((one) => one.project === project) ??
    named.find((one) => one.project === undefined);
  const managed = server?.type !== "service" && ownerMay("server_get");
  const actions = server && (
    <>
      {!server.client && (server.type === "http" || server.type === "sse") && <LoginControls server={server} />}
      {managed && <Controls server={server} onChecked={setCheck} />}
    </>
  );
  // A failed test no longer holds once the server is well, as after a sign-in.
  const result = check && (check.running || server?.status !== "healthy") ? check : undefined;
  return (
    <Page title={name} back={["Servers", href("servers")]} actions={actions}>
      {result && <CheckResult slot={{ name, project }} check={result} />}
      <Loaded from={servers}>
        {() => {
          if (!server) return <Empty title="There is no such server" />;
          return managed ? (
            <Managed server={server} onChecked={setCheck} tested={!!result} />
          ) : (
            <Watched server={server} />
          );
        }}
      </Loaded>
    </Page>
  );
}
