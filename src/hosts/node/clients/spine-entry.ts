import { realpathSync } from "node:fs";
import { isObject, type JsonObject, objectIn } from "../../../core/json.ts";
import { absolutePath, type Home, locateHome } from "../home.ts";
import type { Client, ServerList } from "./client.ts";
import type { Drafts } from "./documents/drafts.ts";

const SPINE_COMMAND = /(?:^|[\\/\s"'])spine(?:-hub)?(?:@[\w.^~-]+|\.js|\.cmd|\.exe)?["']?\s+(\w+)(?=$|[\s"'])/i;

export const ownScript = (): string => realpathSync(process.argv[1] as string);

/** The home as it must be written down: not at all when it is the default. */
export const namedHome = ({ folder }: Home): string | undefined =>
  folder === locateHome({}).folder ? undefined : folder;

/** Whether an entry or hook runs this command of Spine's, however it is installed. */
export function runsSpine(entry: unknown, command: string): entry is JsonObject {
  if (!isObject(entry)) return false;
  const line = [entry.command, entry.args].flat().join(" ");
  return SPINE_COMMAND.exec(line)?.[1] === command;
}

export function homeOf(entry: JsonObject): string {
  return absolutePath(String(objectIn(entry.env).SPINE_HOME || locateHome({}).folder));
}

export function spineEntries(drafts: Drafts, { file, path }: ServerList): [string, JsonObject][] {
  return Object.entries(drafts.object(file, path)).filter((pair): pair is [string, JsonObject] =>
    runsSpine(pair[1], "mcp"),
  );
}

interface OwnEntry {
  name: string;
  entry: JsonObject;
  /** The other home that the entry used until now. */
  formerHome?: string;
}

/** Spine's entry for a list. One that is there already keeps its name, and whatever the user has added to it. */
export function ownEntry(client: Client, list: ServerList, drafts: Drafts, home: Home, moved: JsonObject[]): OwnEntry {
  const present = spineEntries(drafts, list);
  const free = drafts.get(list.file, [...list.path, "spine"]) === undefined ? "spine" : "spine-hub";
  const [name, current] = present.find(([, entry]) => homeOf(entry) === home.folder) ??
    present.find(([key]) => key === "spine") ?? [free, {}];
  const fields = client.ownFields(list, current, moved);
  const { env: _env, ...rest } = { ...current, ...fields };
  const all = Object.entries({ ...objectIn(fields.env), ...objectIn(current.env), SPINE_HOME: namedHome(home) });
  const env = all.filter(([, value]) => value !== undefined);
  return {
    name,
    entry: {
      ...rest,
      command: process.execPath,
      args: [ownScript(), "mcp"],
      ...(env.length > 0 && { env: Object.fromEntries(env) }),
    },
    formerHome: current.command && homeOf(current) !== home.folder ? homeOf(current) : undefined,
  };
}
