import { messageOf, toSpineError } from "../../core/errors.ts";
import { VERSION } from "../../core/version.ts";
import { DAY } from "../../lib/clock.ts";
import type { HubStatus } from "../../server/operations/status.ts";
import { tryBridge } from "../bridge/bridge.ts";
import type { Check, Finding } from "../doctor/check.ts";
import { type Identity, RemoteHubConnection } from "./connection.ts";

const EXPIRES_SOON = 7 * DAY;

function tokenFinding({ token, user, scope, tools, expires_at }: Identity): Finding {
  const limits = `${tools ? `, for ${tools.join(", ")}` : ""}${expires_at ? `, until ${expires_at}` : ""}`;
  const message = `${token ? `"${token.name}"` : "None is asked for"}: user ${user}, scope ${scope}${limits}.`;
  if (expires_at && Date.parse(expires_at) - Date.now() < EXPIRES_SOON)
    return { status: "warn", message, hint: "It expires within a week." };
  if (scope === "admin") return { status: "ok", message };
  return { status: "warn", message, hint: "Secrets, tokens, approvals and the config need an admin token." };
}

function versionFinding({ version }: Identity): Finding {
  if (version === VERSION) return { status: "ok", message: `Both are ${VERSION}.` };
  return { status: "warn", message: `The hub is ${version}, and this is ${VERSION}.`, hint: "Update the older one." };
}

function configFindings({ config_problems: problems }: HubStatus): Finding[] {
  const hint = "`spine config show` and `spine config replace FILE` mend it, with the owner's admin token.";
  if (problems.length === 0) return [{ status: "ok", message: "The hub is using it." }];
  return problems.map((message) => ({ status: "fail", message, hint }));
}

function serverFindings({ services }: HubStatus): Finding[] {
  const servers = services.filter(({ type }) => type === "server");
  if (servers.length === 0) return [{ status: "ok", message: "None in use. `spine add` adds one." }];
  return servers.map(({ name, status, last_error }) => ({
    status: status === "healthy" ? "ok" : status === "down" ? "fail" : "warn",
    message: `Server "${name}" is ${status}.${status !== "healthy" && last_error ? ` ${last_error.replace(`Server "${name}": `, "")}` : ""}`,
  }));
}

const NGINX = 'proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";';

async function bridgeFinding(): Promise<Finding> {
  try {
    await tryBridge(process.env);
    return { status: "ok", message: "`spine mcp` can open its WebSocket." };
  } catch (error) {
    return {
      status: "fail",
      message: `\`spine mcp\` cannot open its WebSocket. ${messageOf(error)}`,
      hint: `The proxy in front of the hub must pass WebSockets on. For nginx, add beside proxy_pass:\n${NGINX}`,
    };
  }
}

/** What `spine doctor` looks at on a remote hub. It stops at the first thing that keeps it from asking more. */
export async function remoteChecks(): Promise<Check[]> {
  let hub: RemoteHubConnection;
  let identity: Identity;
  try {
    hub = new RemoteHubConnection();
    identity = await hub.identity();
  } catch (error) {
    return [{ name: toSpineError(error).type === "auth" ? "token" : "hub", run: () => Promise.reject(error) }];
  }
  const status = (method: string): Promise<HubStatus> =>
    hub.json("/api/status", { method, headers: { "Spine-History": "off" }, safe: true });
  return [
    { name: "hub", run: () => [{ status: "ok", message: `${hub.base} answers.` }] },
    { name: "token", run: () => [tokenFinding(identity)] },
    { name: "version", run: () => [versionFinding(identity)] },
    { name: "bridge", run: async () => [await bridgeFinding()] },
    ...(identity.tools
      ? []
      : [
          { name: "config", run: () => status("GET").then(configFindings) },
          { name: "servers", run: () => status(identity.scope === "read" ? "GET" : "POST").then(serverFindings) },
        ]),
  ];
}
