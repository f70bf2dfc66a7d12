import * as z from "zod";
import { isObject, type JsonObject, objectIn } from "../../lib/json/json.ts";
import { didYouMean } from "../../lib/nearest.ts";
import { describeIssue } from "../tool/arguments.ts";
import { lostGuard } from "./guard-keys.ts";
import { locate, parseJsonc, repeatedKeys } from "./jsonc.ts";
import { type Config, configSchema, type ServerEntry, serverSchema } from "./schema.ts";
import { holdsOnlyOptions } from "./wrapped.ts";

type Path = readonly PropertyKey[];

export interface ConfigProblem {
  /** `file`: none of the edit is in use. `entry`: one server is left out. `ignored`: a key has no effect. */
  effect: "file" | "entry" | "ignored";
  line: number;
  message: string;
  /** The entry that is left out, and the key of its project. */
  server?: string;
  project?: string;
}

export interface LoadedConfig {
  config: Config;
  problems: ConfigProblem[];
}

export function describeProblem({ line, message, effect }: ConfigProblem, location: string): string {
  const consequence = { file: " None of this edit is in use.", entry: " This server is left out.", ignored: "" };
  return `${location}, line ${line}: ${message}${consequence[effect]}`;
}

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrap(schema.unwrap()) : schema;
}

interface UnknownKey {
  path: Path;
  message: string;
  /** It was meant to hold something back, so it cannot be ignored. */
  guards: boolean;
}

/** Entries are pasted from other clients, so a key that Spine does not know is reported rather than refused. */
function* unknownKeys(wrapped: z.core.$ZodType, value: unknown, path: Path): Generator<UnknownKey> {
  const schema = unwrap(wrapped);
  if (!isObject(value)) return;
  for (const [key, item] of Object.entries(value)) {
    if (schema instanceof z.ZodRecord) yield* unknownKeys(schema.valueType, item, [...path, key]);
    else if (!(schema instanceof z.ZodObject)) return;
    else if (Object.hasOwn(schema.shape, key)) yield* unknownKeys(schema.shape[key], item, [...path, key]);
    else {
      const settings = Object.keys(schema.shape);
      const guard = lostGuard(key, item, settings, Object.keys(value));
      const message = guard ?? `"${key}" is not a setting.${didYouMean(key, settings)}`;
      yield { path: [...path, key], message, guards: guard !== undefined };
    }
  }
}

function transportProblem(entry: ServerEntry): string | undefined {
  const { type, command, url, openapi, auth } = entry;
  if (holdsOnlyOptions(entry)) return undefined;
  if (entry.sandbox && (url || openapi)) return '"sandbox" confines a program, and this server is remote.';
  if (openapi) return command || type ? 'With "openapi" it takes no "command" or "type".' : undefined;
  if (auth) return '"auth" is for an entry with "openapi". For an MCP server, use "headers".';
  if (command && url) return 'It has both "command" and "url"; keep one.';
  if (!command && !url) return 'It needs a "command" or a "url".';
  if (type && (type === "stdio") !== Boolean(command)) return `Type ${type} needs a "${command ? "url" : "command"}".`;
  return undefined;
}

/** Other clients' ways to limit a server. Ignored like other unknown keys, they would leave it open. */
function foreignLimit([key, value]: [string, unknown], { disabled }: ServerEntry): string | undefined {
  if (disabled || value === null || Object.hasOwn(serverSchema.shape, key)) return undefined;
  if (key === "enabled" && value === false) return '"disabled": true';
  if (/^(?:enabled?|included?|allow(?:ed)?)[-_]?tools$/i.test(key)) return '"enabledTools"';
  if (Array.isArray(value) && value.length === 0) return undefined;
  return /^(?:disabled?|excluded?|block(?:ed)?|den(?:y|ied)|disallow(?:ed)?|hidden)[-_]?tools$/i.test(key)
    ? '"disabledTools"'
    : undefined;
}

/** What keeps a server entry from being used, if anything. */
export function checkServerEntry(entry: unknown): { path: Path; message: string } | undefined {
  const { data, error } = serverSchema.safeParse(entry, { reportInput: true });
  const issue = error?.issues[0];
  if (issue) return { path: issue.path, message: describeIssue(issue) };
  for (const field of Object.entries(entry as JsonObject)) {
    const own = data && foreignLimit(field, data);
    if (own) return { path: [field[0]], message: `"${field[0]}" would have no effect. Write ${own} in its place.` };
  }
  const guard = data?.disabled ? undefined : [...unknownKeys(serverSchema, entry, [])].find(({ guards }) => guards);
  if (guard) return guard;
  const message = data && transportProblem(data);
  return message ? { path: [], message } : undefined;
}

const isWithin = (path: Path, parent: Path): boolean => parent.every((key, index) => String(key) === path[index]);
const isGeneral = (path: Path): boolean => path.slice(path[0] === "projects" ? 2 : 0, -1)[0] !== "mcpServers";
const writtenTwice = (path: Path): string => `"${String(path.at(-1))}" is written twice. Merge the two.`;

type Repeats = ReturnType<typeof repeatedKeys>;

/** Takes bad server entries out of `scope`, so that they do not spoil the rest. */
function dropBadServers(text: string, repeats: Repeats, scope: unknown, project?: string): ConfigProblem[] {
  const servers = isObject(scope) && isObject(scope.mcpServers) ? scope.mcpServers : {};
  return Object.entries(servers).flatMap(([server, entry]): ConfigProblem[] => {
    const path = [...(project === undefined ? [] : ["projects", project]), "mcpServers", server];
    const repeat = repeats.find((one) => isWithin(one.path, path));
    const problem = repeat ? { path: [], message: writtenTwice(repeat.path) } : checkServerEntry(entry);
    if (!problem) return [];
    delete servers[server];
    const { line } = repeat ?? locate(text, [...path, ...problem.path]);
    return [{ effect: "entry", line, message: `Server "${server}": ${problem.message}`, server, project }];
  });
}

/** A misspelt fallback would otherwise show only when it is needed. */
function missingFallbacks(text: string, { mcpServers, projects }: Config, leftOut: ConfigProblem[]): ConfigProblem[] {
  const scopes = [
    { path: [], servers: mcpServers },
    ...Object.entries(projects).map(([project, scope]) => ({ path: ["projects", project], servers: scope.mcpServers })),
  ];
  const names = [...scopes.flatMap(({ servers }) => Object.keys(servers)), ...leftOut.map(({ server = "" }) => server)];
  return scopes.flatMap(({ path, servers }) =>
    Object.entries(servers).flatMap(([server, { fallback }]): ConfigProblem[] => {
      if (fallback === undefined || names.includes(fallback)) return [];
      const others = names.filter((name) => name !== server);
      const message = `The fallback of "${server}", "${fallback}", is not a server.${didYouMean(fallback, others)}`;
      return [{ effect: "ignored", line: locate(text, [...path, "mcpServers", server, "fallback"]).line, message }];
    }),
  );
}

/** The config that stays in use when the file as a whole cannot be. */
export function refuseConfig(line: number, message: string, lastGood?: LoadedConfig): LoadedConfig {
  const kept = lastGood?.problems.filter((problem) => problem.effect === "entry") ?? [];
  return { config: lastGood?.config ?? configSchema.parse({}), problems: [{ effect: "file", line, message }, ...kept] };
}

export function loadConfig(text: string, lastGood?: LoadedConfig): LoadedConfig {
  const parsed = parseJsonc(text);
  if (parsed.error) {
    const { line, column, message } = parsed.error;
    return refuseConfig(line, `Not valid JSON at column ${column}: ${message}.`, lastGood);
  }
  const root = parsed.value ?? {};
  if (!isObject(root)) return refuseConfig(1, "The file must hold one JSON object.", lastGood);

  const unknown = [...unknownKeys(configSchema, root, [])];
  // A block pasted below one of the same name would otherwise do away with it, deny rules and all. "//" may repeat.
  const repeats = repeatedKeys(text).filter(({ path }) => !unknown.some((key) => isWithin(path, key.path)));
  const general = repeats.find(({ path }) => isGeneral(path));
  if (general) return refuseConfig(general.line, writtenTwice(general.path), lastGood);
  const guard = unknown.find(({ path, guards }) => guards && isGeneral(path));
  if (guard) return refuseConfig(locate(text, guard.path).line, guard.message, lastGood);

  const ignored = unknown
    .filter(({ guards }) => !guards)
    .map(({ path, message }): ConfigProblem => ({ effect: "ignored", line: locate(text, path).line, message }));
  const projects: JsonObject = objectIn(root.projects);
  const entries = [
    ...dropBadServers(text, repeats, root),
    ...Object.entries(projects).flatMap(([project, scope]) => dropBadServers(text, repeats, scope, project)),
  ];
  const { data, error } = configSchema.safeParse(root, { reportInput: true });
  if (data) return { config: data, problems: [...entries, ...ignored, ...missingFallbacks(text, data, entries)] };
  const issue = error.issues[0] as z.core.$ZodIssue;
  return refuseConfig(locate(text, issue.path).line, describeIssue(issue), lastGood);
}
