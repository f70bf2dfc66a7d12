import type { JsonObject } from "../../lib/json/json.ts";
import type { Caller } from "../caller.ts";
import type { RpcMessage } from "../mcp.ts";
import type { SandboxFolders } from "./sandbox.ts";
import type { Transcripts } from "./transcripts.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Command {
  /** The server's name. */
  name: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  /** Relative to `project`, which is also the default. */
  cwd?: string;
  project?: string;
}

export interface ChannelListener {
  message(message: RpcMessage): void;
  /** A line on stderr, or one on stdout that is not JSON-RPC. */
  output(line: string): void;
  /** The message with this id was past the size limit, and was dropped. */
  oversized(id: RpcMessage["id"]): void;
  /** The process cannot have read the request with this id. */
  unsent(id: RpcMessage["id"], reason: string): void;
  closed(reason: string): void;
}

/** A server that its window kept running when a hub ended. */
export interface Resumed {
  /** What that hub had asked the window to keep. */
  session: JsonObject;
  /** How many hubs have had it before. */
  count: number;
}

/** A running stdio server. */
export interface ServerProcess {
  resumed?: Resumed;
  send(message: RpcMessage): void;
  /** Whether a signal has stopped the process, or one that it started. Absent when its window does not say. */
  isSuspended(): Promise<boolean | undefined>;
  /** Has its window keep it running for a later hub. */
  keep?(session: JsonObject): void;
  /** Ends the process and everything that it started. It may be called twice, and never rejects. */
  stop(): Promise<void>;
}

/** The process that a client has started for one of its entries. It runs that client's servers. */
export interface ClientWindow {
  instance: string;
  env: Environment;
  startServer(command: Command, listener: ChannelListener): Promise<ServerProcess>;
  /** Notes that a server holds state for this client. Says, once, whether it did so under an earlier hub. */
  noteUse(server: string): boolean;
}

export interface GitState {
  branch?: string;
  commit?: string;
  changed: string[];
}

/** What only a real machine has. */
export interface Machine {
  homeFolder: string;
  /** This Spine was started by one on the same home. It starts no servers, so that the cycle ends here. */
  nested: boolean;
  /** Absent for a network client, a command, and a client that has left. */
  window(caller: Caller): ClientWindow | undefined;
  /** Starts a server as the hub's own child. It inherits from `env`, or else from the hub. */
  startServer(command: Command, listener: ChannelListener, env?: Environment): Promise<ServerProcess>;
  /** The command that runs this one in a sandbox, where it may write `project`. */
  sandboxed(command: Command, rules: SandboxFolders & { project?: string }): Promise<Command>;
  keyStore(): Promise<KeyStore>;
  files(): Promise<LocalFiles>;
  transcripts(): Promise<Transcripts>;
  exports(): Promise<ExportFolder>;
  /** A file that the config names. A relative path starts beside the config. */
  readConfigured(path: string): Promise<Uint8Array>;
  /** When such a file last changed. Absent if there is none. */
  configuredAt(path: string): Promise<number | undefined>;
  /**
   * Opens a page of the dashboard, signed in, in the person's browser. False where there is no desktop. With
   * `unlessOpen`, a dashboard that is open already counts, and no tab is added.
   */
  showDashboard(caller: Caller, page: string, unlessOpen?: boolean): Promise<boolean>;
  /** Runs one of Spine's own commands on this home, in no project and with no terminal. It never rejects. */
  runSpine(args: string[]): Promise<{ stdout: string; stderr: string }>;
  /** Absent when the folder is not in a repository. */
  gitState(folder: string): Promise<GitState | undefined>;
  /** The name of its git remote, as `host/path`. */
  gitRemote(folder: string): Promise<string | undefined>;
  /** A project path as written in the config, in the form that `Project.id` has. */
  projectId(path: string): string;
  /** Whether such a path names a project whose folder is gone, and which this `Project.id` may well be. */
  mayBeLostProject(path: string, project: string): boolean;
}

export const KEY_STORES = ["keychain", "file"] as const;
export type StoredAt = (typeof KEY_STORES)[number];

/** Where a machine keeps the vault's keys. Each has an id of its own, so writing one never overwrites another. */
export interface KeyStore {
  /** Keeps the key durably, at `place` or else at the best place that works, and says where. */
  write(id: string, key: string, place?: StoredAt): Promise<StoredAt>;
  read(id: string, place: StoredAt): Promise<string | undefined>;
  /** With no `place`, from wherever `write` may have put it. */
  remove(id: string, place?: StoredAt): Promise<void>;
  /** The exact place, for messages. */
  describe(id: string, place: StoredAt): string;
}

export interface LocalFile {
  /** Its own name or, inside a folder, its path from there with `/` between the parts. */
  name: string;
  /** With every link resolved. */
  path: string;
  bytes: number;
  modifiedAt: number;
}

export interface LocalListing {
  isFolder: boolean;
  files: LocalFile[];
  skipped: { name: string; reason: string }[];
}

/** The machine's own files, for tools that were given a path. Nothing here reads Spine's home. */
export interface LocalFiles {
  /** What stands between the paths of an environment variable. */
  delimiter: string;
  /** The full form of a path as people paste it. Absent for a relative one with no folder to start `from`. */
  absolute(pasted: string, from: string | undefined): string | undefined;
  /** Where a full path leads, whether or not anything is there. */
  resolve(path: string): Promise<string>;
  /** A resolved path, then each folder above it. */
  lineage(path: string): string[];
  isInHome(path: string): boolean;
  /** What is at a resolved path. */
  list(path: string, signal: AbortSignal): Promise<LocalListing>;
  /** Fails if the resolved path has come to lead elsewhere, or if the file changes while it is read. */
  open(path: string): Promise<AsyncIterable<Uint8Array>>;
}

/** Files that Spine makes for a person to pick up. They are kept in groups, each named with letters and digits. */
export interface ExportFolder {
  /** Gives the file's full path. If the stream fails, no file is left. */
  save(group: string, filename: string, bytes: ReadableStream<Uint8Array>): Promise<string>;
  /** Deletes those of the group that were written at or after this time. */
  remove(group: string, since: number): Promise<void>;
}
