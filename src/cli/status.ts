import { basename } from "node:path";
import { SECOND } from "../lib/clock.ts";
import { groupBy } from "../lib/group-by.ts";
import type { HealthReport, SandboxView, ServiceView } from "../modules/gateway/index.ts";
import type { HubStatus } from "../server/operations/status.ts";
import type { HubReport } from "./forwarder/protocol.ts";
import { hubReport } from "./hub/control.ts";
import { withHubClient } from "./hub-client/connect.ts";
import type { HubClient } from "./hub-client/hub-client.ts";
import { print, printJson, table } from "./output.ts";
import { notYetStarted } from "./setup/servers/sandbox.ts";

type StatusReport = HubClient["place"] &
  Omit<HubStatus, "config_usable"> & { local_hub?: HubReport | null; sandboxes: SandboxView[] };

function nextAttempt({ status, last_error_at, next_attempt }: ServiceView): string {
  if (!next_attempt) return status === "down" && last_error_at ? "when called" : "";
  const seconds = Math.ceil((Date.parse(next_attempt) - Date.now()) / SECOND);
  return seconds > 0 ? `in ${seconds} s` : "now";
}

function row(service: ServiceView, { project: here, sandboxes }: StatusReport): Record<string, unknown> {
  const { name, type, client, project, status, starting, tool_count, latency_ms } = service;
  const elsewhere = project === undefined || project === here ? "" : ` (${basename(project)})`;
  return {
    name,
    type: type === "service" ? "watched" : client === undefined ? type : `wrapped in ${client}${elsewhere}`,
    state: starting ? (status === "idle" ? "starting" : `${status}, starting`) : status,
    ...(sandboxes.length > 0 && { sandbox: sandboxes.some((one) => one.name === name) ? "on" : "" }),
    tools: type === "server" ? (tool_count ?? "?") : "",
    latency: latency_ms === null ? "" : `${latency_ms} ms`,
    "next attempt": nextAttempt(service),
  };
}

/** Errors go under the table, where they are never cut short. */
function notes({ services, anomalies, predictions }: HealthReport): string[] {
  const current = [...anomalies, ...predictions];
  const past = services.flatMap(({ name, last_error, last_error_at }) =>
    last_error && !current.some(({ service, message }) => service === name && message === last_error)
      ? { service: name, message: `${last_error_at ? `Last error, at ${last_error_at}: ` : ""}${last_error}` }
      : [],
  );
  return [...current, ...past].map(({ service, message }) => {
    const text = message.replace(`Server "${service}": `, "");
    return `${service}: ${text.replaceAll("\n", "\n    ")}`;
  });
}

const REFUSALS_SHOWN = 5;

function refusals({ name, refused }: SandboxView): string[] {
  const lines = refused
    .slice(0, REFUSALS_SHOWN)
    .map(({ kind, target, at }) => `    ${kind.padEnd(8)}${target}, at ${at}`);
  return lines.length > 0 ? [`${name}: Its sandbox has refused:`, ...lines] : [];
}

/** Only the home's owner may see them. */
async function sandboxesOf({ call }: HubClient): Promise<SandboxView[]> {
  const { servers } = await call("sandbox_list").catch(() => ({ servers: [] }));
  return (servers as SandboxView[]).filter(({ rules }) => rules);
}

const STARTED_BY = { client: "in the background", serve: "under `spine serve`", service: "as a service" };

function hubLines(hub: HubReport | null | undefined): string[] {
  if (!hub) return hub === null ? ["Hub       not running; the next client starts it"] : [];
  const { pid, version, started_by, memory_mb, url, clients, servers } = hub;
  const places = groupBy(clients, ({ client, project }) => (project ? `${client} in ${basename(project)}` : client));
  const entries = [...places].map(
    ([place, { length }]) => `${place} (${length} ${length === 1 ? "entry" : "entries"})`,
  );
  const copies = servers.map(({ name, state, copies }) =>
    [name, copies > 1 ? `x${copies}` : [], state === "running" ? [] : `(${state})`].flat().join(" "),
  );
  return [
    `Hub       running ${STARTED_BY[started_by]}: version ${version}, pid ${pid}, ${memory_mb} MB${url ? `, ${url}` : ""}`,
    `Clients   ${entries.join(", ") || "none"}`,
    `Running   ${copies.join(", ") || "no servers"}`,
  ];
}

function statusText(report: StatusReport): string {
  const { project, platform, config_problems, services } = report;
  const unchecked = services.some(
    ({ type, status, tool_count }) => type === "server" && status === "idle" && tool_count === undefined,
  );
  const waiting = notYetStarted(services);
  const blocks = [
    [
      "hub" in report ? `Hub       ${report.hub}` : `Home      ${report.home}`,
      `Project   ${project ?? "none"}`,
      `Platform  ${platform}`,
      ...hubLines(report.local_hub),
    ],
    config_problems.length > 0 ? ["Config problems:", ...config_problems.map((problem) => `  ${problem}`)] : [],
    services.length > 0 ? [table(services.map((service) => row(service, report)))] : [],
    services.length + waiting.length > 0 ? waiting : ["No servers or watched services are in use."],
    notes(report),
    report.sandboxes.flatMap(refusals),
    unchecked ? ["An idle server starts when it is called. `spine status --check` tries each one now."] : [],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

export interface StatusFlags {
  check?: boolean;
  json?: boolean;
}

/** `spine status`. Gives the exit code: 1 when the config cannot be used. */
export function showStatus({ check = false, json }: StatusFlags): Promise<number> {
  const show = async (port: HubClient): Promise<number> => {
    const { config_usable, ...status } = await port.status(check);
    const running = "home" in port.place ? { local_hub: (await hubReport()) ?? null } : {};
    const report = { ...port.place, ...running, ...status, sandboxes: await sandboxesOf(port) };
    if (json) printJson(report);
    else print(statusText(report));
    return config_usable ? 0 : 1;
  };
  return withHubClient(show, { reportConfig: false });
}
