import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { isFailure } from "../../../core/result.ts";
import type { Hub } from "../../../hub.ts";
import { WORK_KINDS } from "../../../interfaces/http/open-work.ts";
import type { Metrics } from "../../../interfaces/http/routes.ts";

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
    const tool = found?.name ?? "(unknown)";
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
    // Not before anyone asks, since watching the event loop wakes the process a hundred times a second.
    if (!scraped) collectDefaultMetrics({ register: registry });
    scraped = true;
    breakers.reset();
    for (const { status } of hub.servers.instances()) breakers.inc({ server: status.name, state: status.breaker });
    const all = open.all();
    for (const kind of WORK_KINDS) opened.set({ kind }, all.filter((work) => work.kind === kind).length);
    return new Response(await registry.metrics(), { headers: { "Content-Type": registry.contentType } });
  };
}
