import { mayUse, mayUseServer } from "../core/access.ts";
import type { Caller } from "../core/caller.ts";
import { projectKeys } from "../core/config/projects.ts";
import { describeProblemTo } from "../core/config/report.ts";
import type { ServerEntry } from "../core/config/schema.ts";
import { SpineError } from "../core/errors.ts";
import { type Host, processOf } from "../core/host/host.ts";
import { defersTools } from "../core/known-clients.ts";
import type { RequestContext } from "../core/tool/call.ts";
import { namesOf, type Tool } from "../core/tool/tool.ts";
import { matchesAny } from "../lib/glob.ts";
import { clip } from "../lib/json/json.ts";
import { nearest } from "../lib/nearest.ts";

export const WORKFLOW_PREFIX = "workflow__";

/** In a project every request pays for what is listed, so it is only memory and the means to reach the rest. */
const LISTED_IN_A_PROJECT = [
  "tool_search",
  "tool_call",
  "context_get",
  "session_resume",
  "memory_persist",
  "memory_recall",
  "memory_get",
];
const LISTED_WITH_SERVERS = [...LISTED_IN_A_PROJECT, "tool_read", "result_read"];

/** How long to wait for servers whose tools Spine has never seen: until none has answered for `quietMs`. */
export interface DiscoveryTimeout {
  quietMs: number;
  totalMs: number;
}

/** A list is worth a moment on the very first run, because some clients never ask for it again. */
export const LISTING_TIMEOUT: DiscoveryTimeout = { quietMs: 1000, totalMs: 1000 };

/** For requests that would otherwise answer "nothing found" while the answer is on its way. */
export const SEARCH_TIMEOUT: DiscoveryTimeout = { quietMs: 4000, totalMs: 40_000 };

export interface ServerOverview {
  name: string;
  /** Absent until its listing is known. */
  tools?: number;
  /** What the server says of itself. */
  instructions?: string;
  /** Why it cannot be used, or why its listing is not known. */
  problem?: string;
}

/** The tools of the servers behind Spine. */
export interface UpstreamTools {
  /** From the stored listings. It is the same array until something changes, so it can be a cache key. */
  tools(caller: Caller): readonly Tool[];
  servers(caller: Caller): ServerOverview[];
  /** Starts the server that the name points at, if its stored listing lacks the tool. */
  find(name: string, context: RequestContext): Tool | undefined | Promise<Tool | undefined>;
  /** Fetches missing and stale listings in the background. Waits only for missing ones, and only with `discoveryTimeout`. */
  discover(context: RequestContext, discoveryTimeout?: DiscoveryTimeout): Promise<void>;
}

const NO_SERVERS: UpstreamTools = {
  tools: () => [],
  servers: () => [],
  find: () => undefined,
  discover: async () => undefined,
};

/** What the person has said about tools, beside what a token allows. */
export interface ToolRules {
  /** It is denied, or its definition has changed without approval, so the model should not read it. */
  hides(caller: Caller, tool: Tool): boolean;
  /** It may run without anyone being asked. */
  allows(caller: Caller, tool: Tool): boolean;
}

/** Adds the tools of the caller's workflows to the servers'. It gives the same array until either changes. */
export type AddWorkflows = (caller: Caller, upstream: readonly Tool[]) => readonly Tool[];

/** Every tool that a caller can reach. What is listed is decided here, apart from what is defined. */
export class ToolRegistry {
  /** The tools that differ from caller to caller: the servers', and one for each workflow. */
  readonly upstreams: UpstreamTools;
  readonly #host: Host;
  /** Nothing is offered until the security module has set its rules. */
  #rules: ToolRules = { hides: () => true, allows: () => false };
  #servers: UpstreamTools = NO_SERVERS;
  #addWorkflows: AddWorkflows = (_caller, upstream) => upstream;
  readonly #builtIns = new Map<string, Tool>();

  constructor(host: Host) {
    this.#host = host;
    this.upstreams = {
      tools: (caller) => this.#addWorkflows(caller, this.#servers.tools(caller)),
      find: (name, context) => this.workflow(context.caller, name) ?? this.#servers.find(name, context),
      servers: (caller) => this.#servers.servers(caller),
      discover: (context, discoveryTimeout) => this.#servers.discover(context, discoveryTimeout),
    };
  }

  setRules(rules: ToolRules): void {
    this.#rules = rules;
  }

  setServers(servers: UpstreamTools): void {
    this.#servers = servers;
  }

  setWorkflows(addWorkflows: AddWorkflows): void {
    this.#addWorkflows = addWorkflows;
  }

  add(tools: Tool[]): void {
    for (const tool of tools) {
      if (this.#builtIns.has(tool.name)) throw new Error(`Two built-in tools are named ${tool.name}.`);
      this.#builtIns.set(tool.name, tool);
    }
  }

  builtIns(): Tool[] {
    return [...this.#builtIns.values()];
  }

  builtIn(name: string): Tool | undefined {
    return this.#builtIns.get(name);
  }

  /** The tool of one of this caller's workflows. */
  workflow(caller: Caller, name: string): Tool | undefined {
    if (caller.server || !name.startsWith(WORKFLOW_PREFIX)) return undefined;
    return this.upstreams.tools(caller).findLast((tool) => tool.name === name && !tool.upstream);
  }

  /** A built-in tool that the code itself names, and so must exist. */
  requireBuiltIn(name: string): Tool {
    const tool = this.#builtIns.get(name);
    if (!tool) throw new Error(`There is no built-in tool ${name}.`);
    return tool;
  }

  /** Whether neither the caller's token nor policy rules the tool out. */
  isVisibleTo(caller: Caller, tool: Tool): boolean {
    return mayUse(caller, tool) && !this.#rules.hides(caller, tool);
  }

  /** Whether the caller could call this built-in unasked, and so may see its data in a resource, prompt or summary. */
  canCallWithoutApproval(caller: Caller, name: string): boolean {
    const tool = this.#builtIns.get(name);
    return tool !== undefined && mayUse(caller, tool) && this.#rules.allows(caller, tool);
  }

  /** The built-in, upstream and workflow tools that this caller may use. */
  usable(caller: Caller): Tool[] {
    return [...this.#builtIns.values(), ...this.upstreams.tools(caller)].filter((tool) =>
      this.isVisibleTo(caller, tool),
    );
  }

  listed(caller: Caller): Tool[] {
    const { list } = this.#host.config.current().config;
    if (list) return this.usable(caller).filter((tool) => namesOf(tool).some((name) => matchesAny(list, name)));
    // A client that defers tools finds only what is listed, and its model reads no more than their names.
    if (defersTools(caller, processOf(this.#host, caller).env)) return this.usable(caller);
    if (caller.platform !== "code")
      return this.builtIns().filter((tool) => tool.listed && this.isVisibleTo(caller, tool));
    const names = this.upstreams.servers(caller).length > 0 ? LISTED_WITH_SERVERS : LISTED_IN_A_PROJECT;
    return this.builtIns().filter((tool) => names.includes(tool.name) && this.isVisibleTo(caller, tool));
  }

  /** Whether this caller's `tools/list` has more than built-in tools. */
  listsUpstreams(caller: Caller): boolean {
    const { list } = this.#host.config.current().config;
    return list
      ? list.some((pattern) => !this.#builtIns.has(pattern))
      : defersTools(caller, processOf(this.#host, caller).env);
  }

  async find(name: string, context: RequestContext): Promise<Tool> {
    const tool = this.#builtIns.get(name) ?? (await this.upstreams.find(name, context));
    if (!tool) throw this.#unknownTool(name, context.caller);
    return tool;
  }

  /** The servers in the config, disabled ones too, that a tool of this name could belong to. */
  entriesBehind(name: string, { project }: Caller): [server: string, entry: ServerEntry][] {
    const { mcpServers, projects } = this.#host.config.current().config;
    const own = projectKeys(this.#host, projects, project).map((key) => projects[key]?.mcpServers);
    const entries = Object.entries<ServerEntry>(Object.assign({}, mcpServers, ...own));
    const named = entries.filter(([server]) => name.startsWith(`${server}__`));
    return named.length > 0 ? named : entries.filter(([, { prefix }]) => prefix === false);
  }

  #unknownTool(name: string, caller: Caller): SpineError {
    const [server = "", entry] = this.entriesBehind(name, caller)[0] ?? [];
    if (entry?.disabled && entry.prefix !== false && mayUseServer(caller, server)) {
      return new SpineError("not_found", `No tool is named "${clip(name, 100)}": the server "${server}" is disabled.`, {
        hint: "Only the user can enable it.",
      });
    }
    const tools = this.usable(caller);
    const withoutServer = tools.find((tool) => tool.upstream?.name === name)?.name;
    const match =
      withoutServer ??
      nearest(
        name,
        tools.map((tool) => tool.name),
      );
    const broken = this.#host.config.current().problems.find((problem) => problem.effect === "file");
    return new SpineError(
      "not_found",
      `No tool is named "${clip(name, 100)}".${match ? ` Did you mean "${match}"?` : ""}`,
      {
        hint: broken
          ? `The config needs mending. ${describeProblemTo(caller.user, broken, this.#host.config.location)}`
          : "tool_search finds tools by what they do, and `spine tools` lists them.",
      },
    );
  }
}
