import { promises as fs } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Host, Log, LogLevel } from "../../core/host/host.ts";
import type { ClientWindow, Machine } from "../../core/host/machine.ts";
import { MACHINE_CAPACITY } from "../../core/limits.ts";
import { type Clock, systemClock } from "../../lib/clock.ts";
import { exportFolder, fileBlobs } from "./files/blobs.ts";
import { ConfigFile } from "./files/config-file.ts";
import { type Home, locateHome, prepareHome } from "./home.ts";
import { stderrLog } from "./log.ts";
import { isRunning, newInstance, ownInstances } from "./process/instances.ts";
import { parentHomes } from "./process/server-environment.ts";
import { ProjectRegistry } from "./projects/registry.ts";
import { SqliteDatabase } from "./sqlite/sqlite.ts";
import { removeDailyBackups } from "./upkeep/backup-files.ts";

export interface NodeHost extends Host {
  db: SqliteDatabase;
  home: Home;
  machine: Machine;
  projects: ProjectRegistry;
  /** The windows that are connected, by `Caller.connection`. */
  windows: Map<string, ClientWindow>;
}

export interface HostOptions {
  env?: NodeJS.ProcessEnv;
  clock?: Clock;
  logLevel?: LogLevel;
  /** In place of lines on stderr. */
  log?: Log;
  instance?: string;
  lockWaitMs?: number;
  /** Another file in place of the home's own. */
  database?: string;
  showDashboard?: Machine["showDashboard"];
}

/** Opens the home, creating it on first use. What the first reply does not need is imported when it is. */
export function openHost({
  env = process.env,
  clock = systemClock,
  logLevel = "warn",
  log = stderrLog(env, logLevel),
  instance = newInstance(),
  lockWaitMs,
  database,
  showDashboard = async (): Promise<boolean> => false,
}: HostOptions = {}): NodeHost {
  const home = locateHome(env);
  prepareHome(home);
  ownInstances.add(instance);
  let outbound: Promise<typeof fetch> | undefined;
  const db = new SqliteDatabase(database ?? home.database, lockWaitMs, () => removeDailyBackups(home));
  const config = new ConfigFile(home.config, clock);
  const windows = new Map<string, ClientWindow>();
  const projects = new ProjectRegistry({ db, config, clock, log });
  const offload: Host["offload"] = async (task, input, signal) =>
    (await import("./threads/pool.ts")).offload(task, input, signal);
  return {
    home,
    env,
    clock,
    instance,
    isRunning,
    db,
    blobs: fileBlobs(home),
    config,
    log,
    projects,
    windows,
    defer: (action) => void setImmediate(action),
    async fetch(input, init) {
      outbound ??= import("./network/outbound-fetch.ts").then(({ createFetch }) => createFetch(env));
      return (await outbound)(input, init);
    },
    fetchPublic: async (input, init) => (await import("./network/public-fetch.ts")).fetchPublic(env, input, init),
    offload,
    capacity: MACHINE_CAPACITY,
    machine: {
      showDashboard,
      runSpine: async (args) => (await import("./process/run-spine.ts")).runSpine(home, env, args),
      exports: async () => exportFolder(home),
      readConfigured: (path) => fs.readFile(resolve(home.folder, path)),
      configuredAt: async (path) => (await fs.stat(resolve(home.folder, path)).catch(() => undefined))?.ctimeMs,
      files: async () => (await import("./files/local-files.ts")).localFiles(home),
      transcripts: async () => (await import("./transcripts/index.ts")).localTranscripts({ env, offload }, projects),
      homeFolder: homedir(),
      nested: parentHomes(env).includes(home.folder),
      projectId: (path) => projects.keys.projectOf(path),
      mayBeLostProject: (path, project) => projects.mayBeLost(path, project),
      keyStore: async () => (await import("./key-store.ts")).createKeyStore(home, env),
      gitState: async (folder) => (await import("./projects/git-state.ts")).gitState(folder),
      gitRemote: async (folder) => (await import("./projects/project-name.ts")).gitRemote(folder, env),
      sandboxed: async (command, rules) =>
        (await import("./process/sandboxed-command.ts")).sandboxedCommand(home, command, rules),
      window: ({ connection }) => windows.get(connection),
      async startServer(command, listener, { CLAUDE_PROJECT_DIR: _project, ...inherited } = env) {
        const [{ startProcess }, { readingMessages, writingMessages }] = await Promise.all([
          import("./process/server-process.ts"),
          import("./process/server-messages.ts"),
        ]);
        const started = await startProcess({ home, instance, env: inherited }, command, readingMessages(listener));
        return { ...started, send: writingMessages(started.send) };
      },
    },
  };
}
