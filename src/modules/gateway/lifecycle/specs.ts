import type { Project } from "../../../core/caller.ts";
import { expand, NoProjectError, type Variables } from "../../../core/config/expand.ts";
import { describeProblem } from "../../../core/config/load.ts";
import { projectKeys } from "../../../core/config/projects.ts";
import type { ServerEntry } from "../../../core/config/schema.ts";
import { checkUserSecrets } from "../../../core/config/user-secrets.ts";
import { holdsOnlyOptions } from "../../../core/config/wrapped.ts";
import { SpineError, toSpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import type { SandboxFolders } from "../../../core/host/sandbox.ts";
import type { SingleServer, Target } from "../../../core/single-server.ts";
import { sha256 } from "../../../lib/ids.ts";
import { canonicalJson } from "../../../lib/json/json.ts";

export type { Target };

/** Where a wrapped server comes from. */
export interface WrappedOrigin {
  /** Its name in the client. The spec's own name differs where two servers share this one. */
  name: string;
  client: string;
  /** Empty where the client has no project. */
  project: string;
  /** The hash of its command, which is the same in every folder. */
  command: string;
  /** The names that its entry in the client had before. */
  formerly?: string[];
  /** The key of the listing that its client last got. */
  storedAs?: Pick<ServerSpec, "key" | "variant">;
}

/** The entry that holds a server's `sandbox`. `project` is a key of the config's `projects`. */
export interface SandboxSlot {
  name: string;
  project?: string;
}

/** A config entry as it applies in one project, or a server that a client wraps. */
export interface ServerSpec {
  name: string;
  entry: ServerEntry;
  /** Not yet expanded, since that would put secrets into it. */
  target: Target;
  variables: Omit<Variables, "secret">;
  /** The hash of the name and the expanded target. */
  key: string;
  /** It is shared, and not a project's own entry, so it runs in no project's folder. */
  forAllProjects?: boolean;
  /** Why it cannot be used. */
  problem?: SpineError;
  /** The problem is that it works on a project's folder, and there is none. */
  needsProject?: boolean;
  /** The problem is that its entry in the config cannot be read. */
  unreadable?: boolean;
  /** Tells apart the lists that it gives to different clients, or in different environments. */
  variant?: string;
  /** Set when a `spine mcp --server` connection serves only this server. */
  single?: SingleServer;
  wrapped?: WrappedOrigin;
  /** Its hosts are not here, since they may change while it runs. */
  sandbox?: { slot: SandboxSlot; folders: SandboxFolders };
  /** Why this process cannot start it, although its client can. */
  refusal?: SpineError;
  /** A note for the model on how this copy differs from the one that its client starts. */
  notice?: string;
}

export function transportOf({ type, command, openapi }: Target): string {
  return type ?? (openapi ? "openapi" : command ? "stdio" : "http");
}

/** Whether it is another connection's wrapped server, which is started here only for a call of one of its tools. */
export function isWrappedElsewhere({ wrapped, single }: ServerSpec): boolean {
  return wrapped !== undefined && single === undefined;
}

/** Its name in the config or in its client, by which its tools and its secrets know it. */
export function ownNameOf({ name, wrapped }: ServerSpec): string {
  return wrapped?.name ?? name;
}

/** The project's folder that it runs in, unless its entry says otherwise. */
export function folderOf({ forAllProjects, variables }: ServerSpec): string | undefined {
  return forAllProjects ? undefined : variables.workspaceFolder;
}

export function unusable(name: string, problem: SpineError): ServerSpec {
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
    checkUserSecrets(entry);
    const expanded = expand(target, { ...variables, secret: (reference) => reference });
    checkUsable(host, expanded);
    return { name, entry, target, variables, key: sha256(canonicalJson([name, expanded])).slice(0, 32) };
  } catch (error) {
    const { type, message, hint } = toSpineError(error);
    const problem = new SpineError(type, `Server "${name}": ${message}`, { hint });
    return { ...unusable(name, problem), entry, target, needsProject: error instanceof NoProjectError };
  }
}

/** The servers of a project, or the one named. Disabled ones are left out; broken ones stay, to say why. */
export function specsFor(host: Host, project: Project | undefined, only?: string): ServerSpec[] {
  const { config, problems } = host.config.current();
  const specs = new Map<string, ServerSpec>();
  for (const path of [undefined, ...projectKeys(host, config.projects, project)]) {
    const entries = path === undefined ? config.mcpServers : (config.projects[path]?.mcpServers ?? {});
    for (const [name, entry] of Object.entries(entries)) {
      if ((only ?? name) !== name || holdsOnlyOptions(entry)) continue;
      if (entry.disabled) specs.delete(name);
      else specs.set(name, { ...resolve(host, name, entry, project), forAllProjects: entry.shared && !path });
    }
    // A project's broken entry still hides the global one of that name, which may reach other data.
    for (const problem of problems) {
      if (problem.server === undefined || problem.project !== path || (only ?? problem.server) !== problem.server)
        continue;
      const error = new SpineError("not_configured", describeProblem(problem, host.config.location), {
        hint: "Mend that line of config.json.",
      });
      specs.set(problem.server, { ...unusable(problem.server, error), unreadable: true });
    }
  }
  return [...specs.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
