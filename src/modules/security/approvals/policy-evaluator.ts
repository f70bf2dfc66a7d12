import { LRUCache } from "lru-cache";
import { type Caller, OWNER } from "../../../core/caller.ts";
import { describeProblem, type LoadedConfig } from "../../../core/config/load.ts";
import { projectKeys } from "../../../core/config/projects.ts";
import { OWNER_MUST_MEND } from "../../../core/config/report.ts";
import type { Config, ServerEntry } from "../../../core/config/schema.ts";
import { offeringDashboard } from "../../../core/dashboard-pages.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { isReadOnly, type Tool } from "../../../core/tool/tool.ts";
import { isSwitchedOn } from "../../../core/tool/tool-patterns.ts";
import { decide, type Rules, type Verdict } from "./rules.ts";
import type { ServerNameHistory } from "./server-names.ts";

const MAX_REMEMBERED = 500;

interface Policy {
  everywhere: Rules;
  projects: Record<string, Rules>;
  /** The tools that entries switch off, by server. A client starts a wrapped server even while the file is unreadable. */
  switches?: [string, Pick<ServerEntry, "enabledTools" | "disabledTools">][];
}

/** The tools that rules may be about. */
export interface ToolLists {
  builtIns(): readonly Tool[];
  others(caller: Caller): readonly Tool[];
}

function policyOf(config: Config): Policy {
  const projects = Object.entries(config.projects)
    .map(([key, { policy }]): [string, Rules] => [key, policy])
    .filter(([, rules]) => Object.keys(rules).length > 0);
  const switches: Policy["switches"] = [config, ...Object.values(config.projects)]
    .flatMap(({ mcpServers }) => Object.entries(mcpServers))
    .filter(([, entry]) => entry.enabledTools || entry.disabledTools)
    .map(([name, { enabledTools, disabledTools }]) => [name, { enabledTools, disabledTools }]);
  return {
    everywhere: config.policy,
    projects: Object.fromEntries(projects),
    ...(switches.length > 0 && { switches }),
  };
}

const NO_RULES = JSON.stringify({ everywhere: {}, projects: {} } satisfies Policy);

interface PolicyVersion {
  loaded: LoadedConfig;
  policy: Policy;
  /** The rules and verdicts of each project, by its id. */
  places: LRUCache<string, { layers: Rules[]; verdicts: WeakMap<Tool, Verdict> }>;
  /** This is set when the rules do not come from the file. `told` lists the connections that have seen the warning. */
  warning?: { text: string; told: LRUCache<string, true> };
  /** The file cannot be read and seems to hold rules, and there are none to fall back on. */
  unread?: boolean;
}

/** Decides whether a call is allowed, asked about or denied. Verdicts are cached until the config changes. */
export class PolicyEvaluator {
  readonly #host: Host;
  readonly #tools: ToolLists;
  #version: PolicyVersion | undefined;

  constructor(
    host: Host,
    tools: ToolLists,
    readonly servers: ServerNameHistory,
  ) {
    this.#host = host;
    this.#tools = tools;
  }

  verdict(caller: Caller, tool: Tool): Verdict {
    const { project } = caller;
    const { policy, places } = this.current();
    let place = places.get(project?.id ?? "");
    if (!place) {
      place = { layers: this.#layersOf(policy, project), verdicts: new WeakMap() };
      places.set(project?.id ?? "", place);
    }
    let verdict = place.verdicts.get(tool);
    if (!verdict) {
      verdict = this.#whileUnreadable(tool) ?? this.#decide(place.layers, caller, tool);
      place.verdicts.set(tool, verdict);
    }
    return verdict;
  }

  /** The verdict under a config that need not be the one in force. */
  verdictUnder(config: Config, caller: Caller, tool: Tool): Verdict {
    return this.#decide(this.#layersOf(policyOf(config), caller.project), caller, tool);
  }

  /** Returns the warning about an unreadable config, once for each connection. */
  warningFor({ user, connection }: Caller): string | undefined {
    const warning = this.#version?.warning;
    if (!warning || warning.told.has(connection)) return undefined;
    warning.told.set(connection, true);
    return user === OWNER ? warning.text : `Warning: ${OWNER_MUST_MEND}`;
  }

  current(): PolicyVersion {
    const loaded = this.#host.config.current();
    if (this.#version?.loaded !== loaded)
      this.#version = { loaded, places: new LRUCache({ max: MAX_REMEMBERED }), ...this.#read(loaded) };
    return this.#version;
  }

  #layersOf(policy: Policy, project: Caller["project"]): Rules[] {
    const own = projectKeys(this.#host, policy.projects, project).map((key) => policy.projects[key] ?? {});
    return [policy.everywhere, ...this.#rulesOfLostProjects(policy, project), ...own];
  }

  #decide(layers: Rules[], caller: Caller, tool: Tool): Verdict {
    const { builtIns, others } = this.#tools;
    let listed: readonly Tool[] | undefined;
    const othersOnce = (): readonly Tool[] => {
      listed ??= others(caller);
      return listed;
    };
    return decide(layers, tool, { builtIns, others: othersOnce, servers: this.servers });
  }

  /** A project that was copied or cloned again is not known to be the same, so only what restricts it carries over. */
  #rulesOfLostProjects({ projects }: Policy, project: Caller["project"]): Rules[] {
    return Object.entries(projects)
      .filter(([key]) => project && this.#host.machine?.mayBeLostProject(key, project.id))
      .map(([, rules]) => Object.fromEntries(Object.entries(rules).filter(([, rule]) => rule !== "allow")));
  }

  #read({ config, problems }: LoadedConfig): Pick<PolicyVersion, "policy" | "warning" | "unread"> {
    const policy = policyOf(config);
    const text = JSON.stringify(policy);
    const broken = problems.find(({ effect }) => effect === "file");
    if (!broken) {
      this.#remember(text);
      this.servers.update(config);
    }
    // After a bad edit, a process that has read a good file still has its rules.
    if (!broken || text !== NO_RULES || (this.#version && !this.#version.warning)) return { policy };
    const stored = this.#stored();
    const unread = stored === NO_RULES && this.#seemsToHoldRules();
    const without = unread
      ? "No policy rules are in force, so every write is asked about,"
      : "No policy rules are in force";
    const inForce = stored === NO_RULES ? without : "The policy last read is in force";
    const warning = `Warning: ${describeProblem(broken, this.#host.config.location)} ${inForce} until it is mended.`;
    return {
      policy: JSON.parse(stored),
      unread,
      warning: { text: offeringDashboard(warning), told: new LRUCache({ max: MAX_REMEMBERED }) },
    };
  }

  #seemsToHoldRules(): boolean {
    try {
      return /polic|\b(?:deny|ask|ask_writes)\b|abled_?tools/i.test(this.#host.config.text());
    } catch {
      return true;
    }
  }

  /** Returns the stricter verdict that applies while the config file cannot be read, if there is one. */
  #whileUnreadable(tool: Tool): Verdict | undefined {
    const { policy, warning, unread } = this.current();
    if (!warning || tool.admin || tool.indirect) return undefined;
    if (unread && !isReadOnly(tool)) return { action: "ask", reason: "The rules in Spine's config cannot be read." };
    const { server, name: own = "" } = tool.upstream ?? {};
    const named = { server, own, shown: tool.name };
    const off = policy.switches?.some(([name, entry]) => name === server && !isSwitchedOn(entry, named, () => []));
    return off ? { action: "deny", pattern: "disabledTools", reason: "That is from the config last read." } : undefined;
  }

  #stored(): string {
    return this.#host.db.get<{ rules: string }>("SELECT rules FROM last_policy")?.rules ?? NO_RULES;
  }

  /** Stores the rules, so that a process which starts while the file is unreadable can still apply them. */
  #remember(rules: string): void {
    const { db, log } = this.#host;
    try {
      if (rules !== this.#stored()) db.run("INSERT OR REPLACE INTO last_policy VALUES (1, ?)", rules);
    } catch (error) {
      log("warn", "The policy could not be stored", { error: messageOf(error) });
    }
  }
}
