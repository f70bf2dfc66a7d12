import { basename, dirname, sep } from "node:path";
import { escapeStart, escapeText, splitReferences, unescapeText } from "../../core/config/expand.ts";
import { checkServerEntry } from "../../core/config/load.ts";
import { serverSchema } from "../../core/config/schema.ts";
import { holdsOnlyOptions, replaceReferences, vaultReference } from "../../core/config/wrapped.ts";
import { realPath } from "../../hosts/node/projects/project.ts";
import { isObject, type JsonObject, mapStrings, objectIn } from "../../lib/json/json.ts";
import type { EntryFormat, ListedServer, ServerList } from "./client.ts";
import { isDisabled, LAUNCH_KEYS, launchOf, omit, TOOL_LIST_KEYS, toolListsOf } from "./entries.ts";
import { findPrograms } from "./paths.ts";

/** Thrown for a server that would not mean the same in Spine's config. The message is a clause, and holds no value. */
export class UntranslatableEntryError extends Error {}

/** Labels, approvals and limits on starting. Spine's policy and its own limits take their place. */
const IGNORED = [
  ...["name", "description", "gallery", "version", "icon", "source", "enabled", "alwaysLoad", "required"],
  ...["autoApprove", "alwaysAllow", "trust", "default_tools_approval_mode"],
  ...["timeout", "startup_timeout_sec", "startup_timeout_ms"],
];

function variableInConfig({ 0: whole, groups = {} }: RegExpExecArray, { project }: ServerList): string {
  const { name, fallback } = groups;
  // With `env:`, a variable that is not set is empty.
  if (name)
    return whole.includes("env:") ? `\${env:${name}:-}` : `\${${name}${fallback === undefined ? "" : `:-${fallback}`}}`;
  if (whole === "${workspaceFolder}" || whole === "${userHome}") return whole;
  if (whole === "${pathSeparator}" || whole === "${/}") return sep;
  if (whole === "${workspaceFolderBasename}" && project) return basename(project);
  throw new UntranslatableEntryError(`only the client can fill in its ${/^\$?\{\w*:?/.exec(whole)?.[0]}...}`);
}

/** A client's text as Spine's config must spell it to mean the same. */
export function inConfigTerms(text: string, { variables }: EntryFormat, list: ServerList): string {
  const found = variables ? [...text.matchAll(variables)] : [];
  const plain = (index: number): string => {
    const before = found[index - 1];
    return escapeText(text.slice(before ? before.index + before[0].length : 0, found[index]?.index), {
      atStart: false,
    });
  };
  const spelled = found.map((match, index) => plain(index) + variableInConfig(match, list)).join("");
  return replaceReferences(spelled + plain(found.length), (name) => `\${secret:${name}}`);
}

/** The reverse of `inConfigTerms`, or `undefined` where the client has no way to say it. */
export function inClientTerms(text: string, format: EntryFormat, list: ServerList): string | undefined {
  const meaning = (one: string): string => one.replace(/\$\{(?:env:)?(\w+)(?::-)?\}/g, "${$1}");
  const means = (guess: string, piece: string): boolean => {
    try {
      return meaning(inConfigTerms(guess, format, list)) === meaning(piece);
    } catch {
      return false;
    }
  };
  const pieces = splitReferences(text).map(({ text: piece, reference }) => {
    const plain = unescapeText(piece);
    if (!reference) return format.variables && plain.search(format.variables) !== -1 ? undefined : plain;
    const [, secret, name] = /^\$\{(?:secret:(.+)|(?:env:)?(\w+)(?::-)?)\}$/.exec(piece) ?? [];
    if (secret) return vaultReference(secret.trim());
    const guesses = [piece, (name && format.variable?.(name)) || []].flat();
    return guesses.find((guess) => guess.includes("{") && means(guess, piece));
  });
  return pieces.includes(undefined) ? undefined : pieces.join("");
}

/** A command that also starts under a desktop client's bare PATH, to which Spine adds only its own Node's folder. */
function startableAnywhere(command: string): string {
  const [found] = /[\\/$]/.test(command) ? [] : findPrograms(command, process.env);
  const usual = ["/usr/bin", "/bin", dirname(process.execPath)];
  return !found || usual.includes(realPath(dirname(found))) ? command : found;
}

/** Leaves out what says nothing, so that two clients' entries for one server come out equal. */
export function withoutEmptyFields(entry: JsonObject): JsonObject {
  const isEmpty = (value: unknown): boolean => typeof value === "object" && Object.keys(value ?? {}).length === 0;
  const fields = Object.entries(entry).filter(
    ([key, value]) =>
      value !== undefined &&
      !(key === "type" && value === "stdio" && entry.command) &&
      !(key === "disabled" && value === false) &&
      (key === "enabledTools" || key === "sandbox" || !isEmpty(value)),
  );
  const ownPath = isObject(entry.env) && "PATH" in entry.env;
  const command = typeof entry.command === "string" && !ownPath && { command: startableAnywhere(entry.command) };
  return { ...Object.fromEntries(fields), ...command };
}

/** A client's entry in Spine's terms. With no format, its values are taken as Spine's own. */
export function configEntryOf({ raw, list }: ListedServer, format: EntryFormat | undefined): JsonObject {
  const { env_vars = [], env_http_headers, bearer_token_env_var: bearer, tool_timeout_sec: seconds, ...rest } = raw;
  const own = Object.entries(omit(rest, [...IGNORED, ...LAUNCH_KEYS, ...TOOL_LIST_KEYS])).filter(
    ([key, value]) => value != null && !(key === "oauth" && value === false),
  );
  // A setting that Spine would ignore could be a restriction.
  const unknown = own.map(([key]) => key).filter((key) => !Object.hasOwn(serverSchema.shape, key));
  if (unknown.some((key) => /^(oauth|authProvider|scopes$)/.test(key)))
    throw new UntranslatableEntryError("the client holds its OAuth sign-in");
  if (unknown.length > 0)
    throw new UntranslatableEntryError(`Spine has nothing like its setting "${unknown.join('", "')}"`);
  if (JSON.stringify(raw).includes("${input:"))
    throw new UntranslatableEntryError("only the editor can ask for its ${input:...}");

  const spelled = <T>(value: T, keepsStart = false): T =>
    mapStrings(value, (text) => {
      if (!format) return text;
      const inConfig = inConfigTerms(text, format, list);
      return keepsStart ? inConfig : escapeStart(inConfig);
    });
  const optional = (pairs: unknown[][]): JsonObject =>
    Object.fromEntries(pairs.map(([key, variable]) => [key, `\${${variable}:-}`]));
  const { command: [command, ...args] = [], env, url, transport, headers } = launchOf(raw);
  const entry = withoutEmptyFields({
    type: transport,
    command: spelled(command, true),
    args: args.map((word) => spelled(word, format?.expandsTilde && word.startsWith("~"))),
    url: spelled(url),
    env: { ...optional([env_vars].flat().map((name) => [name, name])), ...spelled(env) },
    headers: {
      ...spelled(headers),
      ...optional(Object.entries(objectIn(env_http_headers))),
      ...(bearer !== undefined && { Authorization: `Bearer \${${bearer}}` }),
    },
    ...spelled(Object.fromEntries(own), true),
    ...toolListsOf(raw),
    ...(typeof seconds === "number" && { timeoutMs: Math.ceil(seconds * 1000) }),
    disabled: isDisabled(raw),
  });
  const problem = holdsOnlyOptions(entry) ? { path: [] } : checkServerEntry(entry);
  if (problem)
    throw new UntranslatableEntryError(`its entry is not valid at "${problem.path.join(".") || "command or url"}"`);
  return entry;
}
