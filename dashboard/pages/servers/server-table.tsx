import type { VNode } from "preact";
import { withoutOffer } from "../../../src/core/dashboard-pages.ts";
import { isMember, may } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { type Loading, useData } from "../../api/use-data.ts";
import { href } from "../../state/route.ts";
import { duration, NONE, projectName } from "../../ui/format.ts";
import { Empty } from "../../ui/layout.tsx";
import { Status } from "../../ui/status.tsx";
import { Table } from "../../ui/table.tsx";
import { LogIn, LogOut, needsLogin, useSignedIn } from "./login.tsx";

export interface Slot {
  name: string;
  project?: string;
}

export interface Server extends Slot {
  /** The client whose own entry starts it. */
  client?: string;
  type?: string;
  status: string;
  latency_ms?: number | null;
  breaker?: string;
  tool_count?: number;
  last_error?: string | null;
  last_error_at?: string;
  next_attempt?: string | null;
  output?: string[];
}

async function load(signal: AbortSignal): Promise<Server[]> {
  if (may("server_list")) return (await call<{ servers: Server[] }>("server_list", {}, signal)).servers;
  return (await call<{ services: Server[] }>("services_status", {}, signal)).services;
}

export function useServers(): Loading<Server[]> {
  return useData("servers", load, { on: ["service.", "config."], everyMs: 3000 });
}

export function problemOf(server: Server): string | undefined {
  if (needsLogin(server)) return "It needs you to sign in.";
  return server.last_error ? withoutOffer(server.last_error.replace(`Server "${server.name}": `, "")) : undefined;
}

function Name(server: Server): VNode {
  const { name, project, client, status, last_error } = server;
  return (
    <>
      <a href={href("servers", name, { project, client })}>{name}</a>
      {project && (
        <span class="tag" title={project}>
          {projectName(project)}
        </span>
      )}
      {(status === "down" || status === "degraded") && last_error && <small>{problemOf(server)}</small>}
    </>
  );
}

export function ServerTable({ servers }: { servers: Server[] }): VNode {
  // A member is not told which servers are remote, so a server's own page has no sign-in for them.
  const signedIn = useSignedIn(isMember());
  return (
    <Table
      rows={servers}
      keyOf={({ name, project, type, client }) => JSON.stringify([name, project, type, client])}
      empty={<Empty title="No servers yet">Spine keeps your servers alive, and their keys out of sight.</Empty>}
      columns={[
        { name: "Server", as: "main", cell: (server) => <Name {...server} /> },
        { name: "Status", cell: ({ status }) => <Status of={status} /> },
        { name: "Kind", as: "extra muted", cell: ({ type, client }) => (client ? `${type}, in ${client}` : type) },
        { name: "Tools", as: "number", cell: ({ tool_count }) => tool_count ?? NONE },
        { name: "Ping", as: "number spare", cell: ({ latency_ms }) => duration(latency_ms) },
        (servers.some(needsLogin) || signedIn.length > 0) && {
          name: "Sign in",
          as: "actions",
          cell: (server) =>
            needsLogin(server) ? (
              <LogIn server={server} />
            ) : (
              signedIn.includes(server.name) && <LogOut name={server.name} />
            ),
        },
      ]}
    />
  );
}
