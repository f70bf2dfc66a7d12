import type { Caller } from "../../../core/caller.ts";
import { describeProblemTo } from "../../../core/config/report.ts";
import { SpineError } from "../../../core/errors.ts";
import { hasServer } from "../../../core/group-access.ts";
import type { ConfigSource } from "../../../core/host/host.ts";
import { isForAppsOnly, type Tool } from "../../../core/tool/tool.ts";
import { clip } from "../../../lib/json/json.ts";
import { didYouMean, nearest } from "../../../lib/nearest.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { SearchFeedbackStore } from "./feedback.ts";
import { fitResult } from "./fit.ts";
import type { SearchResult } from "./schemas.ts";
import { ToolRanker } from "./tool-ranker.ts";

const REASON_CHARS = 300;

export interface Sources {
  config: ConfigSource;
  toolRegistry: ToolRegistry;
  feedback: SearchFeedbackStore;
}

interface SearchRequest {
  query: string;
  also?: string[];
  limit: number;
  server?: string;
}

/** Rankers are cached by the array of upstream tools, which is replaced when any server's listing changes. */
const rankers = new WeakMap<readonly Tool[], ToolRanker>();

function rankerFor(toolRegistry: ToolRegistry, caller: Caller): ToolRanker {
  const upstream = toolRegistry.upstreams.tools(caller);
  let ranker = rankers.get(upstream);
  if (!ranker) {
    ranker = new ToolRanker([...toolRegistry.builtIns().filter(({ admin }) => !admin), ...upstream]);
    rankers.set(upstream, ranker);
  }
  return ranker;
}

function unavailableServers(
  { config, toolRegistry }: Sources,
  caller: Caller,
  ranker: ToolRanker,
): Map<string, string> {
  const reasons = new Map<string, string>();
  const known = new Set(ranker.tools.map(({ upstream }) => upstream?.server));
  for (const server of toolRegistry.upstreams.servers(caller)) {
    const { name, problem } = server;
    if (problem) reasons.set(name, problem);
    else if (!known.has(name) && server.tools === undefined) reasons.set(name, "It has not answered yet.");
  }
  for (const problem of config.current().problems) {
    if (problem.server && !hasServer(caller, problem.server)) continue;
    // A file that cannot be read may hold any server.
    const server = problem.effect === "file" ? "*" : problem.server;
    if (server && problem.project === undefined)
      reasons.set(server, describeProblemTo(caller.user, problem, "config.json"));
  }
  return reasons;
}

/** The group that `wanted` names, in any letter case or punctuation. */
function groupNamed(wanted: string, groups: Set<string>): string {
  const group = groups.has(wanted) ? wanted : nearest(wanted, groups, 0);
  if (group !== undefined) return group;
  throw new SpineError("not_found", `No server or group is named "${clip(wanted, 80)}".${didYouMean(wanted, groups)}`, {
    hint: `Leave "server" out, or use one of: ${clip([...groups].join(", "), 1000)}.`,
  });
}

export function search(sources: Sources, caller: Caller, { query, also, limit, server }: SearchRequest): SearchResult {
  const { config, toolRegistry, feedback } = sources;
  const ranker = rankerFor(toolRegistry, caller);
  const usable = ranker.tools.filter((tool) => toolRegistry.isVisibleTo(caller, tool) && !isForAppsOnly(tool));
  const reasons = unavailableServers(sources, caller, ranker);
  const servers = new Map(toolRegistry.upstreams.servers(caller).map(({ name, instructions }) => [name, instructions]));
  const group =
    server && groupNamed(server, new Set([...usable.map((tool) => tool.group), ...servers.keys(), ...reasons.keys()]));
  const candidates = group ? usable.filter((tool) => tool.group === group) : usable;

  const listing = /^\*?$/.test(query.trim());
  const found = listing ? candidates : ranker.rank(query, new Set(candidates), feedback.of(caller.user), also);
  const unavailable = [...reasons]
    .filter(([name]) => !group || name === group || name === "*")
    .map(([name, reason]) => ({ server: name, reason: clip(reason, REASON_CHARS) }));
  return fitResult(
    { tools: found.slice(0, limit), more: listing ? found.slice(limit) : [], unavailable, instructions: servers },
    config.current().config.limits.resultChars,
  );
}
