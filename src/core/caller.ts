import type { SingleServer } from "./single-server.ts";

/** The user of stdio and the CLI, and of every token that names no other. */
export const OWNER = "owner";

/** The client's name in the calls that a person makes with the `spine` command. */
export const COMMAND_LINE = "spine-cli";

export const PLATFORMS = ["desktop", "code", "web"] as const;
export type Platform = (typeof PLATFORMS)[number];

export const ACCESS_LEVELS = ["read", "call", "admin"] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export interface Project {
  /** The full path of the main worktree; over the network, the name that the caller gave. */
  id: string;
  /** The worktree in use. Absent over the network, where no local path is reachable. */
  folder?: string;
  /** Its git remote, by which colleagues know it. Only the memory tools are told. */
  remote?: string;
}

/** Whether a project's name is a folder's path, on any system, rather than a git remote. */
export const isPath = (name: string): boolean => /^([/\\~]|[a-z]:[/\\])/i.test(name);

/** Who is calling, and from where. Interfaces build it; nothing in a call's arguments can change it. */
export interface Caller {
  user: string;
  platform: Platform;
  project?: Project;
  /** Its IANA time zone, if it has named one. Otherwise its days are the hub's. */
  timeZone?: string;
  /** The client program's own name. */
  client: string;
  /** Names the connection or, for a stateless caller, its token and client. Sessions and grants are bound to it. */
  connection: string;
  /** Set on a stream of changes, which watches the servers that its client's calls use on this other connection. */
  watches?: string;
  /** Has no connection whose end could close its session, so idle time does. */
  stateless: boolean;
  /** A session named for all of its calls, as the `Spine-Session` header does. */
  session?: string;
  /** The Claude Code chat that a bridge or a hook on another machine belongs to. */
  chat?: string;
  /** Set when the connection serves one server as itself. Its client has then judged each call by its own rules. */
  server?: SingleServer;
  /** The client's process, which has also started the other entries of its window. */
  parent?: number;
  /** Set on the steps of a workflow. The digest changes with any edit of its steps. */
  workflow?: { name: string | null; digest(): string };
  /** The token or OAuth grant that it came with. A browser's sign-in names the token that was traded for it, if any. */
  token?: { id: string; expiresAt?: number; signIn?: { parent?: string } };
  access: Access;
  /** Globs that limit which tools it may use. */
  tools?: readonly string[];
  /** Gives the globs of the tools that its user's groups have at this moment. The owner has no such limit. */
  granted?: () => readonly string[];
  /**
   * A person's own request, never a model's: the CLI, or REST with an admin token or a browser's sign-in. Only these
   * reach `admin` tools, and without admin access only those that are `forMembers`.
   */
  person: boolean;
  /** A trigger in the config started it. It has no project, but runs on this machine and may read `files.allow`. */
  triggered?: true;
  /**
   * Where a person typed the command that led to this call, and a hash of each text in its arguments. A path among
   * them stays the person's own in a batch or a workflow's step.
   */
  typed?: { folder: string; hashes: string[] };
}

/**
 * The id of the token that the caller's runs, approvals and new tokens depend on. A browser's sign-in is short, so it
 * stands for the token behind it, and for none if it began on the hub's own machine, by invitation or by single sign-on.
 */
export function lastingToken({ token }: Caller): string | undefined {
  return token?.signIn ? token.signIn.parent : token?.id;
}
