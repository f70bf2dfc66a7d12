import { checkServerEntry } from "../../../core/config/load.ts";
import { SpineError } from "../../../core/errors.ts";
import { isObject, type JsonObject, objectIn } from "../../../core/json.ts";
import { projectAt } from "../project.ts";
import { type Dialect, Immovable, type Limits, type ListedServer, type Place, type ServerList } from "./client.ts";
import type { Drafts } from "./documents/drafts.ts";
import { startableAnywhere } from "./programs.ts";
import { realPath } from "./real-path.ts";
import { runsSpine } from "./spine-entry.ts";

export interface FoundServer extends ListedServer, Limits {
  /** Its entry in Spine's terms; empty when it has none. */
  entry: JsonObject;
  /** Why it cannot go behind Spine, as a clause. */
  obstacle?: string;
  /** The obstacle lies in the client's settings, which limit it in a way that Spine cannot. */
  guarded?: boolean;
}

/** Leaves out what says nothing, so that two clients' entries for one server come out equal. */
export function tidy(entry: JsonObject, env: NodeJS.ProcessEnv): JsonObject {
  const isEmpty = (value: unknown): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;
  const fields = Object.entries(entry).filter(
    ([key, value]) =>
      value !== undefined &&
      !(key === "type" && value === "stdio" && entry.command) &&
      !(key === "disabled" && value === false) &&
      (key === "enabledTools" || !isEmpty(value)),
  );
  const ownPath = isObject(entry.env) && "PATH" in entry.env;
  const command = typeof entry.command === "string" && !ownPath && { command: startableAnywhere(entry.command, env) };
  return { ...Object.fromEntries(fields), ...command };
}

function examine(dialect: Dialect, server: ListedServer, place: Place, drafts: Drafts): FoundServer {
  const { project } = server.list;
  let entry: JsonObject = {};
  let guarded = false;
  try {
    if (runsSpine(server.raw, "mcp")) throw new Immovable("it is Spine itself");
    entry = tidy(dialect.translate(server), place.env);
    const problem = checkServerEntry(entry);
    if (problem) throw new Immovable(`its entry is not valid at "${problem.path.join(".") || "command or url"}"`);
    if (project !== undefined && projectAt(project).folder !== realPath(project)) {
      throw new Immovable("it is for one folder of a repository, and Spine would offer it in all of it");
    }
    guarded = true;
    return { ...server, entry, ...dialect.limits(server, place, drafts) };
  } catch (error) {
    // Settings that cannot be read may hold a rule.
    if (!(error instanceof Immovable || error instanceof SpineError)) throw error;
    return { ...server, entry, rules: [], guarded, obstacle: error.message.replace(/\.$/, "") };
  }
}

export function findServers(dialect: Dialect, lists: ServerList[], place: Place, drafts: Drafts): FoundServer[] {
  return lists.flatMap((list) =>
    Object.entries(drafts.object(list.file, list.path)).map(([name, raw]) =>
      examine(dialect, { name, list, raw: objectIn(raw) }, place, drafts),
    ),
  );
}
