import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { allEntries } from "../../../core/config/projects.ts";
import { grants, hasServer } from "../../../core/group-access.ts";
import type { Host } from "../../../core/host/host.ts";
import { namesOf, usesHubAccount } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { matchesGlob } from "../../../lib/glob.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";

export const warnings = z.array(z.string()).describe("What was done, though perhaps not as meant");

export const addedWarning = (user: string): string => `There was no user "${user}", so one was added.`;

export function shortenedWarning(wanted: number | undefined, given: number | undefined): string[] {
  if (given === undefined || given === wanted) return [];
  return [`It expires at ${isoTime(given)}, sooner than was asked, because the token that made it does.`];
}

/** Finds the names and globs that match nothing. It starts no server. */
export class GlobChecker {
  constructor(
    private readonly host: Host,
    private readonly toolRegistry: ToolRegistry,
  ) {}

  ofServers(globs: readonly string[]): string[] {
    const names = this.#servers();
    return globs
      .filter((glob) => !names.some((name) => matchesGlob(glob, name)))
      .map((glob) => `No server matches "${glob}".${didYouMean(glob, names)}`);
  }

  ofToken(globs: readonly string[], caller: Caller): string[] {
    const names = [...this.toolRegistry.builtIns(), ...this.toolRegistry.upstreams.tools(caller)].flatMap(namesOf);
    return globs
      .filter((glob) => !names.some((name) => matchesGlob(glob, name)))
      .flatMap((glob) => this.#unmatched(glob, names, caller));
  }

  ofGroup(globs: readonly string[], caller: Caller): string[] {
    const [builtIns, upstream] = [this.toolRegistry.builtIns(), this.toolRegistry.upstreams.tools(caller)];
    const governed = [...builtIns.filter(usesHubAccount), ...upstream];
    return globs
      .filter((glob) => !governed.some((tool) => grants(glob, tool)))
      .flatMap((glob) =>
        builtIns.some(({ name }) => matchesGlob(glob, name))
          ? `"${glob}" changes nothing: everyone has Spine's tools for their own data.`
          : this.#unmatched(glob, governed.flatMap(namesOf), caller),
      );
  }

  #unmatched(glob: string, tools: string[], caller: Caller): string[] {
    const servers = this.#servers().filter((name) => hasServer(caller, name));
    if (servers.includes(glob)) return [`No tool matches "${glob}". That server's tools are "${glob}__*".`];
    // Nothing is known of the tools of a server that has never been started, or of a user's workflows.
    const listed = this.toolRegistry.upstreams.servers(caller).flatMap(({ name, tools }) => (tools ? name : []));
    const unlisted = [...servers.filter((name) => !listed.includes(name)), "workflow"];
    const [server = "", tool] = glob.split("__");
    if (tool !== undefined && unlisted.some((name) => matchesGlob(server, name))) return [];
    return [`No tool matches "${glob}".${didYouMean(glob, [...tools, ...servers.map((name) => `${name}__*`)])}`];
  }

  #servers(): string[] {
    return allEntries(this.host.config.current().config).map(({ name }) => name);
  }
}
