import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, isIP, isIPv6 } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { messageOf, SpineError } from "../../../core/errors.ts";
import { UNKNOWN_TOOL } from "../../../core/history.ts";
import { isFailure } from "../../../core/tool/result.ts";
import type { Hub } from "../../../hub.ts";
import { HOUR, SECOND } from "../../../lib/clock.ts";
import { createHttpInterface, type HttpInterface } from "../../../server/http/app.ts";
import { WORK_KINDS } from "../../../server/http/open-requests.ts";
import { isLoopback } from "../../../server/http/origin-check.ts";
import type { Metrics } from "../../../server/http/routes.ts";
import { readText, writeAtomically } from "../files/files.ts";
import type { Home } from "../home.ts";
import { PortAnnouncer } from "./port-announcer.ts";
import { acceptSockets, WebSocketOnlyUpgrades } from "./sockets.ts";

const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600];

function countCalls(hub: Hub, registers: Registry[]): void {
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name, help, labelNames, registers });
  const calls = counter("spine_calls_total", "Tool calls, nested ones too, by outcome.", "tool", "outcome");
  const cache = counter("spine_cache_lookups_total", "Cache look-ups, by the layer that answered.", "result");
  const recoveries = counter("spine_recoveries_total", "Recovery steps, by how the call ended.", "strategy", "outcome");
  const seconds = new Histogram({
    name: "spine_call_duration_seconds",
    help: "How long tool calls took.",
    labelNames: ["tool"],
    buckets: BUCKETS,
    registers,
  });
  for (const result of ["l1", "l2", "l3", "miss"]) cache.inc({ result }, 0);
  hub.observe((finished, _caller, found) => {
    const { report } = finished;
    // A name that is no tool is the caller's own text, and would make a series of its own each time.
    const tool = found?.name ?? UNKNOWN_TOOL;
    const outcome = finished.error ? finished.error.type : isFailure(finished.result) ? "tool_error" : "ok";
    calls.inc({ tool, outcome });
    seconds.observe({ tool }, report.ms / 1000);
    // tool_call takes over the report of the call that it made, which has been counted.
    if (found?.indirect) return;
    if (report.cache) cache.inc({ result: report.cache });
    for (const { strategy } of report.recovery) recoveries.inc({ strategy, outcome });
  });
}

/** Prometheus figures for this process. */
export function createMetrics(hub: Hub): Metrics {
  const registry = new Registry();
  const registers = [registry];
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers });
  countCalls(hub, registers);
  const breakers = gauge(
    "spine_breakers",
    "Running copies of each server, by their breaker's state.",
    "server",
    "state",
  );
  const opened = gauge("spine_open", "Requests, MCP sessions, sockets and streams that are open.", "kind");
  let scraped = false;

  return async (open) => {
    // Default metrics start at the first scrape, since they wake the process a hundred times a second.
    if (!scraped) collectDefaultMetrics({ register: registry });
    scraped = true;
    breakers.reset();
    for (const { status } of hub.servers.instances()) breakers.inc({ server: status.name, state: status.breaker });
    const all = open.all();
    for (const kind of WORK_KINDS) opened.set({ kind }, all.filter((work) => work.kind === kind).length);
    return new Response(await registry.metrics(), { headers: { "Content-Type": registry.contentType } });
  };
}

const FLUSH_MS = 500;

/** The HTTP interface, which is stopped and resumed while a restore replaces the hub. */
export interface Front {
  stop(): Promise<void>;
  resume(hub: Hub): void;
}

export interface ServeOptions {
  host: string;
  port: number;
  noAuth: boolean;
  /** The listener serves only the dashboard, on a port that any program may take once this process has gone. */
  dashboardOnly?: boolean;
  /** Runs `work` on a hub that has the database to itself. Without it, the hub takes no restore. */
  alone?<T>(front: Front, work: (hub: Hub) => Promise<T>): Promise<T>;
}

export interface Listening {
  url: string;
  /** Whether the owner has a dashboard open on it. */
  isWatched(): boolean;
  /** Frees the port, lets the calls in flight finish for this long, and closes every connection. */
  close(drainMs: number, keepSignIns?: boolean): Promise<void>;
}

const inUrl = (host: string): string => (isIPv6(host) ? `[${host}]` : host.toLowerCase());

export function refuseOpenHub({ host, noAuth }: ServeOptions): void {
  if (!noAuth || isLoopback(inUrl(host))) return;
  throw new SpineError("denied", `--no-auth is only for loopback, and ${host} can be reached by others.`, {
    hint: "Leave it out, and make a token with `spine token create NAME`.",
  });
}

async function bind(server: Server, { host, port }: ServeOptions): Promise<string> {
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const problem = error.code === "EADDRINUSE" ? "another program is listening there" : messageOf(error);
    throw new SpineError("unavailable", `Spine cannot listen on ${inUrl(host)}:${port}: ${problem}.`, {
      hint: "Choose another address with --port or --host; --port 0 takes any free port.",
    });
  });
  const bound = server.address() as AddressInfo;
  const everywhere = bound.address === "0.0.0.0" || bound.address === "::";
  return `http://${everywhere ? "127.0.0.1" : inUrl(bound.address)}:${bound.port}`;
}

/** Puts the hub's HTTP interface on a port. */
export async function listen(hub: Hub, home: Home, options: ServeOptions): Promise<Listening> {
  refuseOpenHub(options);
  const own = inUrl(options.host);
  // DNS rebinding needs a name that someone else controls, which an IP address is not.
  const isOwnName = (name: string): boolean =>
    !isLoopback(own) && (name === own || name === hostname().toLowerCase() || isIP(name.replace(/^\[|\]$/g, "")) > 0);
  const { noAuth, alone } = options;
  const front: Front = {
    stop: () => http.close(0),
    resume(next) {
      http = interfaceOf(next);
    },
  };
  const interfaceOf = (served: Hub): HttpInterface =>
    createHttpInterface(served, {
      noAuth,
      isOwnName,
      metrics: createMetrics(served),
      alone: alone && ((work) => alone(front, work)),
    });
  let http = interfaceOf(hub);
  const server = createServer(
    {
      IncomingMessage: WebSocketOnlyUpgrades,
      // Time for a large upload; and longer than proxies keep an idle connection, so that they never reuse a closed one.
      requestTimeout: 2 * HOUR,
      keepAliveTimeout: 95 * SECOND,
      keepAlive: true,
      keepAliveInitialDelay: 60 * SECOND,
    },
    getRequestListener((request) => http.fetch(request)),
  );
  server.on("upgrade", acceptSockets({ admitSocket: (request) => http.admitSocket(request) }));
  const announcer = new PortAnnouncer(hub, home, options.dashboardOnly ?? false);
  server.prependListener("request", (request, response) => announcer.observe(request, response));
  const url = await bind(server, options);
  announcer.announce(url);
  return {
    url,
    isWatched: () => announcer.watched,
    async close(drainMs, keepSignIns = false) {
      announcer.withdraw(keepSignIns);
      const closed = new Promise((resolve) => server.close(resolve));
      await http.close(drainMs);
      // The last replies are still on their way out, and their connections fall idle only after that.
      const closingIdle = setInterval(() => server.closeIdleConnections(), 10);
      await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, FLUSH_MS))]);
      clearInterval(closingIdle);
      server.closeAllConnections();
    },
  };
}

/** Serves the dashboard on loopback. Unless a port is given, it takes the one that it had last time if that is free. */
export async function listenForDashboard(hub: Hub, home: Home, port?: number): Promise<Listening> {
  const file = join(home.serving, "dashboard-port");
  const at = (number: number): Promise<Listening> =>
    listen(hub, home, { host: "127.0.0.1", port: number, noAuth: false, dashboardOnly: true });
  const listening = await (port === undefined ? at(Number(readText(file)) || 0).catch(() => at(0)) : at(port));
  try {
    writeAtomically(file, new URL(listening.url).port);
  } catch {
    // On a full disk it has another address next time.
  }
  return listening;
}
