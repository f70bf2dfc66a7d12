import type { Project } from "../../core/caller.ts";
import { expand, NoProject, type Variables } from "../../core/config/expand.ts";
import { describeProblem } from "../../core/config/load.ts";
import { projectKeys } from "../../core/config/projects.ts";
import type { ServerEntry } from "../../core/config/schema.ts";
import { SpineError, toSpineError } from "../../core/errors.ts";
import type { Host } from "../../core/host.ts";
import { sha256 } from "../../core/ids.ts";
import { canonicalJson } from "../../core/json.ts";

/** The part of an entry that says what to connect to. A change to anything else needs no restart. */
export type Target = Pick<
  ServerEntry,
  "type" | "command" | "args" | "env" | "cwd" | "url" | "headers" | "openapi" | "auth"
>;

/** A config entry as it applies in one project. */
export interface ServerSpec {
  name: string;
  entry: ServerEntry;
  /** Not yet expanded, since that would put secrets into it. */
  target: Target;
  variables: Omit<Variables, "secret">;
  /** The hash of the name and the expanded target. */
  key: string;
  /** Why it cannot be used. */
  problem?: SpineError;
  /** The problem is that it works on a project's folder, and there is none. */
  needsProject?: boolean;
}

export function transportOf({ type, command, openapi }: ServerEntry): string {
  return type ?? (openapi ? "openapi" : command ? "stdio" : "http");
}

function unusable(name: string, problem: SpineError): ServerSpec {
  return { name, entry: {}, target: {}, variables: { env: {} }, key: `unusable:${name}`, problem };
}

function checkUsable(host: Host, { command, url }: Target): void {
  if (host.machine?.nested) {
    throw new SpineError(
      "not_configured",
      "This Spine runs behind another on the same home, so it starts no servers.",
      {
        hint: "Take the entry that starts Spine itself out of config.json.",
      },
    );
  }
  if (command && !host.machine) {
    throw new SpineError("not_configured", "This host cannot start programs.", { hint: 'Give the server a "url".' });
  }
  if (url !== undefined && !/^(https?:\/\/|\$\{secret:|op:\/\/)/i.test(url)) {
    throw new SpineError("not_configured", 'Its "url" must start with http:// or https://.');
  }
}

function resolve(host: Host, name: string, entry: ServerEntry, project: Project | undefined): ServerSpec {
  const { type, command, args, env, cwd, url, headers, openapi, auth } = entry;
  const target = { type, command, args, env, cwd, url, headers, openapi, auth };
  const variables = { env: host.env, homeFolder: host.machine?.homeFolder, workspaceFolder: project?.folder };
  try {
    const expanded = expand(target, { ...variables, secret: (reference) => reference });
    checkUsable(host, expanded);
    return { name, entry, target, variables, key: sha256(canonicalJson([name, expanded])).slice(0, 32) };
  } catch (error) {
    const { type, message, hint } = toSpineError(error);
    const problem = new SpineError(type, `Server "${name}": ${message}`, { hint });
    return { ...unusable(name, problem), entry, needsProject: error instanceof NoProject };
  }
}

/** The servers of a project, or the one named. Disabled ones are left out; broken ones stay, to say why. */
export function specsFor(host: Host, project: Project | undefined, only?: string): ServerSpec[] {
  const { config, problems } = host.config.current();
  const specs = new Map<string, ServerSpec>();
  for (const path of [undefined, ...projectKeys(host, config.projects, project)]) {
    const entries = path === undefined ? config.mcpServers : (config.projects[path]?.mcpServers ?? {});
    for (const [name, entry] of Object.entries(entries)) {
      if ((only ?? name) !== name) continue;
      if (entry.disabled) specs.delete(name);
      else specs.set(name, resolve(host, name, entry, project));
    }
    // A project's broken entry still hides the global one of that name, which may reach other data.
    for (const problem of problems) {
      if (problem.server === undefined || problem.project !== path || (only ?? problem.server) !== problem.server)
        continue;
      const error = new SpineError("not_configured", describeProblem(problem, host.config.location), {
        hint: "Mend that line of config.json.",
      });
      specs.set(problem.server, unusable(problem.server, error));
    }
  }
  return [...specs.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
