import { isAbsolute } from "node:path";
import { checkServerEntry } from "../../../core/config/load.ts";
import { pastedEntries } from "../../../core/config/new-server.ts";
import { absolutePath, locateHome } from "../../../hosts/node/home.ts";
import { type JsonObject, tryParseJson } from "../../../lib/json/json.ts";
import { withoutEmptyFields } from "../../clients/config-entry.ts";
import { spineEntryOf } from "../../clients/spine-entry.ts";
import { usageError } from "../../questions.ts";
import { isRemote } from "../../remote-mode.ts";

export interface AddFlags {
  url?: string;
  openapi?: string;
  auth?: string;
  env?: string[];
  header?: string[];
  type?: string;
  cwd?: string;
  sandbox?: boolean;
  project?: string | true;
  json?: boolean;
}

const isJson = (word = ""): boolean => /^\s*[{"].*:/s.test(word) && word.includes("{");

/** A path for an entry. A remote hub reads it on its own machine. */
function entryPath(given: string): string {
  if (!isRemote()) return absolutePath(given);
  return isAbsolute(given)
    ? given
    : usageError(
        `${given} is on this machine, and the hub in SPINE_URL cannot reach it. Give a URL, or a full path on the hub.`,
      );
}

/** In the config, a relative path would start beside that file. */
const locationOf = (given: string): string => (/^(https?:\/\/|\$\{)/i.test(given) ? given : entryPath(given));

function authOf(given: string): unknown {
  if (!isJson(given)) return given;
  return tryParseJson(given) ?? usageError(`Write it as --auth KEY, or --auth '{"SCHEME": "KEY"}'.`);
}

function pairs(words: string[] = [], separator: RegExp, form: string): JsonObject {
  return Object.fromEntries(words.map((word) => separator.exec(word)?.slice(1) ?? usageError(`Write it as ${form}.`)));
}

function givenEntries(name: string, [first, ...args]: string[], { cwd, project }: AddFlags): [string, JsonObject][] {
  if (isJson(name)) return pastedEntries(name, undefined, usageError);
  if (first === undefined) return [[name, {}]];
  if (isJson(first)) return pastedEntries(first, name, usageError);
  if (/^https?:\/\//i.test(first))
    return args.length > 0 ? usageError("A URL takes no arguments.") : [[name, { url: first }]];
  // With no folder of its own, it starts in whichever one the client is in.
  const anchored = (word: string): string =>
    !cwd && (!project || isRemote()) && /^\.\.?[\\/]/.test(word) ? entryPath(word) : word;
  return [[name, { command: anchored(first), args: args.map(anchored) }]];
}

function withFlags(name: string, given: JsonObject, flags: AddFlags): JsonObject {
  const entry = withoutEmptyFields({
    ...given,
    url: flags.url ?? given.url,
    openapi: flags.openapi === undefined ? given.openapi : locationOf(flags.openapi),
    auth: flags.auth === undefined ? given.auth : authOf(flags.auth),
    type: flags.type ?? given.type,
    sandbox: flags.sandbox ? given.sandbox || true : given.sandbox,
    cwd: flags.cwd === undefined ? given.cwd : flags.cwd.includes("${") ? flags.cwd : entryPath(flags.cwd),
    env: { ...(given.env as JsonObject), ...pairs(flags.env, /^([^=\s]+)=(.*)$/s, "--env NAME=value") },
    headers: {
      ...(given.headers as JsonObject),
      ...pairs(flags.header, /^([\w-]+)\s*[:=]\s*(.*)$/, '--header "Name: value"'),
    },
  });
  // Where the program is on this machine says nothing of the hub's.
  if (isRemote() && entry.command) entry.command = given.command;
  const problem = checkServerEntry(entry);
  if (name.trim() === "") usageError("The name is empty.");
  if (problem) usageError(`Server "${name}": ${problem.message} For example: spine add NAME -- COMMAND ARGS`);
  if (entry.url && entry.env) usageError("Variables are for a command. For a URL, use --header.");
  if (entry.command && entry.headers) usageError("Headers are for a URL. For a command, use --env.");
  if (spineEntryOf(entry)?.home === locateHome().folder) usageError("That would put Spine behind itself.");
  return entry;
}

/** The config entries, by name, that the words and flags of `spine add` stand for. */
export function entriesFrom(name: string, target: string[], flags: AddFlags): [string, JsonObject][] {
  return givenEntries(name, target, flags).map(([own, given]) => [own, withFlags(own, given, flags)]);
}
