import { matchesGlob } from "../lib/glob.ts";
import type { Caller } from "./caller.ts";
import { type Tool, usesHubAccount } from "./tool/tool.ts";

/**
 * The part of a group's glob that is about this server's tools, if the rest fits the server. The parts are matched
 * apart, so that `github_*` gives no server named "github", and no server can pass for another by its tools' names.
 */
function toolsAt(server: string, glob: string): string | undefined {
  if (glob === "*") return glob;
  const cut = glob.indexOf("__", glob.startsWith(`${server}__`) ? server.length : 1);
  return cut > 0 && matchesGlob(glob.slice(0, cut), server) ? glob.slice(cut + 2) : undefined;
}

export function grants(glob: string, { name, upstream }: Tool): boolean {
  return upstream ? matchesGlob(toolsAt(upstream.server, glob) ?? "", upstream.name) : matchesGlob(glob, name);
}

/** Whether the user's groups have the tool. Everyone has those of Spine's tools that reach only their own data. */
export function hasTool({ granted }: Caller, tool: Tool): boolean {
  return !granted || !(tool.upstream || usesHubAccount(tool)) || granted().some((glob) => grants(glob, tool));
}

/** Whether the user's groups have any of a server's tools. If not, it does not exist for that user. */
export function hasServer({ granted }: Caller, server: string): boolean {
  return !granted || granted().some((glob) => toolsAt(server, glob) !== undefined);
}

export function hasWholeServer({ granted }: Caller, server: string): boolean {
  return !granted || granted().some((glob) => toolsAt(server, glob) === "*");
}
