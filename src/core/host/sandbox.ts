// What the hub and a sandbox's launcher (cli/sandbox) say to each other. The launcher stands between the hub and the
// server, so its messages travel with the server's own, through whichever process has started it.

/** The folders that a sandbox opens beyond its defaults, as the config spells them. */
export interface SandboxFolders {
  read: string[];
  write: string[];
}

/** The variable that gives a launcher its `SandboxLaunch`. Arguments would show the server's keys to other users. */
export const LAUNCH_VARIABLE = "SPINE_SANDBOX";

export interface SandboxLaunch extends SandboxFolders {
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  /** A folder of the project that the server may write. */
  project?: string;
  /** Spine's home. */
  home: string;
}

export const SANDBOX_METHODS = {
  /** A request with `host` and `port`, which the hub answers with `allowed`. */
  connect: "spine/sandbox/connect",
  /** A notification with a `SandboxRefusal`. */
  refused: "spine/sandbox/refused",
  /** A notification with `message` and `hint`, when the server cannot be started. */
  failed: "spine/sandbox/failed",
  /** A notification with the `id` of a reply that was past the size limit. */
  oversized: "spine/sandbox/oversized",
} as const;

export const REFUSAL_KINDS = ["network", "write", "read"] as const;

export interface SandboxRefusal {
  kind: (typeof REFUSAL_KINDS)[number];
  /** A host or a path. */
  target: string;
}
