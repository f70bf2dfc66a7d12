import { LRUCache } from "lru-cache";
import { type Caller, OWNER } from "../../../core/caller.ts";
import type { LoadedConfig } from "../../../core/config/load.ts";
import { ownerMustMend } from "../../../core/config/report.ts";
import { hasServer } from "../../../core/group-access.ts";
import type { Host } from "../../../core/host/host.ts";
import { ownsMachine } from "../../../core/oversight.ts";
import type { SingleServer } from "../../../core/single-server.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isSwitchedOn, type ToolName } from "../../../core/tool/tool-patterns.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import { exposeAll, exposedName } from "../relay/names.ts";
import { upstreamTool } from "../relay/upstream-tool.ts";
import { withSandbox } from "../sandbox/settings.ts";
import type { SecretConsent } from "../wrapped/secret-consent.ts";
import { singleSpec } from "../wrapped/spec.ts";
import type { WrappedServers } from "../wrapped/wrapped-servers.ts";
import type { ListingStore, ListKind } from "./listing-store.ts";
import { listingIdOf, type ServerPool } from "./server-pool.ts";
import { ownNameOf, type ServerSpec, specsFor } from "./specs.ts";

const MAX_VIEWS = 500;

interface View {
  config: LoadedConfig;
  /** The version of the list of wrapped servers, if the view includes them. */
  wrapped?: string;
  specs: ServerSpec[];
  tools?: { version: number; all: Tool[]; byName: Map<string, Tool> };
}

/** An entry that cannot be read, or a mistake that may hide its sandbox, is described only to the owner. */
function asShownTo(user: string, plain: ServerSpec, confined: ServerSpec): ServerSpec {
  const quotesConfig = plain.unreadable || confined.problem !== plain.problem;
  return quotesConfig && user !== OWNER ? { ...confined, problem: ownerMustMend() } : confined;
}

/** Works out which servers and tools a user has in a project, and caches that until something changes. */
export class VisibleServers {
  readonly #views = new LRUCache<string | SingleServer, View>({ max: MAX_VIEWS });

  constructor(
    private readonly host: Host,
    private readonly listings: ListingStore,
    private readonly pool: ServerPool,
    private readonly wrappedServers: WrappedServers,
    private readonly consent: SecretConsent,
    private readonly isBuiltIn: (name: string) => boolean,
  ) {}

  /** The servers that are offered to this caller. A model is not offered wrapped ones, since its client has them. */
  specs(caller: Caller): ServerSpec[] {
    return this.#view(caller).specs;
  }

  /** Returns the caller's servers and the wrapped servers of its project. */
  allSpecs(caller: Caller): ServerSpec[] {
    return this.#view(caller, true).specs;
  }

  tools(caller: Caller): Tool[] {
    return this.#tools(caller).all;
  }

  /** Finds a tool by name. That includes wrapped servers' tools, which policy then allows or refuses. */
  tool(caller: Caller, name: string): Tool | undefined {
    return this.#tools(caller).byName.get(name) ?? this.#tools(caller, true).byName.get(name);
  }

  /** Makes a tool that the server does not list, since a `--server` client may call it all the same. */
  unlistedTool(spec: ServerSpec, name: string): Tool {
    return upstreamTool(this.pool, this.listings, spec, exposedName(spec.name, name), { name });
  }

  toolsOf(spec: ServerSpec, caller: Caller): { tool: Tool; on: boolean }[] {
    const own = this.#tools(caller, true).all.filter(({ group }) => group === spec.name);
    const on = new Map(own.map((tool) => [tool.upstream?.name, tool]));
    return this.items(spec, caller, "tools").map((definition) => {
      const name = String(definition.name);
      const tool =
        on.get(name) ?? upstreamTool(this.pool, this.listings, spec, exposedName(spec.name, name), definition);
      return { tool, on: on.has(name) };
    });
  }

  items(spec: ServerSpec, caller: Caller, kind: ListKind): JsonObject[] {
    return spec.problem ? [] : this.listings.list(this.listingOf(spec, caller), kind);
  }

  isEnabled(spec: ServerSpec, caller: Caller, tool: string): boolean {
    const { entry } = spec;
    if (!entry.enabledTools && !entry.disabledTools) return true;
    const server = ownNameOf(spec);
    const nameOf = (own: string): ToolName => ({ server, own, shown: exposedName(server, own) });
    return isSwitchedOn(entry, nameOf(tool), () =>
      this.items(spec, caller, "tools").map(({ name }) => nameOf(String(name))),
    );
  }

  isKnown(spec: ServerSpec, caller: Caller): boolean {
    return !spec.problem && this.listings.get(this.listingOf(spec, caller))?.profile !== undefined;
  }

  /** Returns the last error of a server that has never been listed. */
  failureOf(spec: ServerSpec, caller: Caller): string | undefined {
    const { key, variant } = spec.wrapped?.storedAs ?? spec;
    const failure = this.listings.get(listingIdOf({ ...spec, key, variant }, caller))?.failure;
    return spec.problem?.message ?? (this.isKnown(spec, caller) ? undefined : failure);
  }

  /** Until a wrapped server has answered this caller, its lists are those that it last gave its client. */
  listingOf(spec: ServerSpec, caller: Caller): string {
    const own = listingIdOf(spec, caller);
    const storedAs = spec.wrapped?.storedAs;
    return storedAs && !this.listings.get(own)?.profile ? listingIdOf({ ...spec, ...storedAs }, caller) : own;
  }

  #view(caller: Caller, wantsWrapped = caller.person): View {
    const { user, project, token, client, server, granted } = caller;
    // Wrapped servers run with the owner's own variables, so only the owner may see them.
    const withWrapped = wantsWrapped && !server && user === OWNER && (!token || ownsMachine(caller));
    const key = server ?? [user, project?.id, project?.folder, withWrapped && client, granted?.()].join("\n");
    const config = this.host.config.current();
    const wrapped = withWrapped ? this.wrappedServers.version() : undefined;
    let view = this.#views.get(key);
    if (view?.config !== config || view.wrapped !== wrapped) {
      const specs = server
        ? [this.#single(caller, server)]
        : specsFor(this.host, project).filter(({ name }) => hasServer(caller, name));
      const taken = specs.map(({ name }) => name);
      if (withWrapped) specs.push(...this.wrappedServers.inProject(caller, taken));
      view = {
        config,
        wrapped,
        specs: specs.map((spec) => asShownTo(user, spec, withSandbox(this.host, spec, project))),
      };
      this.#views.set(key, view);
    }
    return view;
  }

  #single(caller: Caller, server: SingleServer): ServerSpec {
    const spec = singleSpec(this.host, caller, server);
    // The old command's listing lets the client connect, so that the person can be asked at the first call.
    if (spec.wrapped && this.consent.isNeeded(spec))
      spec.wrapped.storedAs = this.wrappedServers.lastStarted(spec.wrapped);
    return spec;
  }

  #tools(caller: Caller, wantsWrapped?: boolean): NonNullable<View["tools"]> {
    const view = this.#view(caller, wantsWrapped);
    if (view.tools?.version === this.listings.version) return view.tools;
    const owned = view.specs.flatMap((spec) => {
      // A server that has never answered is taken to have its fallback's tools, so that calls can go there.
      const fallback = view.specs.find(({ name }) => name === spec.entry.fallback);
      const source = fallback && !spec.problem && !this.isKnown(spec, caller) ? fallback : spec;
      return this.items(source, caller, "tools")
        .map((definition) => ({
          spec,
          definition,
          server: spec.name,
          unprefixed: spec.entry.prefix === false,
          name: String(definition.name),
        }))
        .filter(({ name }) => this.isEnabled(spec, caller, name));
    });
    const named = exposeAll(owned, this.isBuiltIn).map(([name, { spec, definition }]) => ({
      alias: `${spec.name}__${definition.name}`,
      tool: upstreamTool(this.pool, this.listings, spec, name, definition),
    }));
    const all = named.map(({ tool }) => tool);
    // Proper names come last, so that no tool's alias can take another's name.
    const aliases = named.map(({ alias, tool }): [string, Tool] => [alias, tool]);
    const byName = new Map([...aliases, ...all.map((tool): [string, Tool] => [tool.name, tool])]);
    view.tools = { version: this.listings.version, all, byName };
    return view.tools;
  }
}
