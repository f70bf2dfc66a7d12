import { isObject } from "../../lib/json/json.ts";
import { didYouMean } from "../../lib/nearest.ts";
import { SpineError } from "../errors.ts";
import type { ServerEntry } from "./schema.ts";

/** A client's entry that starts its server through Spine: `spine mcp --server NAME -- COMMAND...`. */
export interface Wrapped {
  name: string;
  home?: string;
  project?: string;
  /** The program and its arguments. With neither this nor `url`, the name means an entry of Spine's config. */
  command?: string[];
  url?: string;
  transport?: "http" | "sse";
  /** Each as `Name: value`. */
  headers?: string[];
}

// Clients give `$`, `%` and `{env:...}` meanings of their own, and pass double braces on as they are.
const REFERENCE = /\{\{spine:([^{}]+)\}\}/g;
const FIELDS = { "--server": "name", "--home": "home", "--project": "project", "--url": "url" } as const;
const FLAGS = [...Object.keys(FIELDS), "--transport", "--header"];

/** The settings of a config entry that also apply to a wrapped server of its name. */
const OPTIONS = ["timeoutMs", "cache", "history", "pin", "enabledTools", "disabledTools", "sandbox"];

export function optionsIn(entry: ServerEntry): ServerEntry {
  return Object.fromEntries(Object.entries(entry).filter(([key]) => OPTIONS.includes(key)));
}

/** Whether a config entry starts nothing, and is there only for a wrapped server's sake. */
export function holdsOnlyOptions(entry: ServerEntry): boolean {
  const keys = Object.keys(entry);
  return keys.length > 0 && keys.every((key) => OPTIONS.includes(key));
}

/** Removing such an entry would leave its server in place, and without its sandbox. */
export function refuseToDropSandbox(name: string, entry: unknown): void {
  if (!isObject(entry) || !entry.sandbox || !holdsOnlyOptions(entry)) return;
  throw new SpineError(
    "conflict",
    `This entry holds only the options of "${name}", which would run unconfined without it.`,
    {
      hint: `Remove a wrapped server in its client. \`spine sandbox ${name} --off\` drops only the sandbox.`,
    },
  );
}

export const vaultReference = (name: string): string => `{{spine:${name}}}`;

/** The names of the secrets that a text refers to. */
export function referencesIn(text: string): string[] {
  return Array.from(text.matchAll(REFERENCE), ([, name = ""]) => name);
}

export function replaceReferences(text: string, valueFor: (name: string) => string): string {
  return text.replace(REFERENCE, (_whole, name: string) => valueFor(name));
}

/** The words that say where a secret would go. */
export function commandWords({ command, url }: Pick<Wrapped, "command" | "url">): string[] {
  return command ?? (url === undefined ? [] : [url]);
}

/** The arguments of `spine` for this entry. */
export function wrappedArguments({ name, home, project, command, url, transport, headers = [] }: Wrapped): string[] {
  const flags = Object.entries({ server: name, home, project, url, transport });
  return [
    "mcp",
    ...flags.flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag}`, value])),
    ...headers.flatMap((header) => ["--header", header]),
    ...(command ? ["--", ...command] : []),
  ];
}

function refuse(message: string): never {
  throw new SpineError("validation", message, { hint: "The usage is `spine mcp [--server NAME [-- COMMAND...]]`." });
}

function check({ name, command, url, transport, headers }: Partial<Wrapped>): void {
  if (command?.length === 0) refuse('A command must follow "--".');
  if (!name && (name === "" || command || url)) refuse("The server needs a name: --server NAME.");
  if (command && url) refuse("Give a command or --url, not both.");
  if (!url && (transport || headers)) refuse("--transport and --header go with --url.");
  if (headers?.some((header) => !/^[^\s:]+:/.test(header))) refuse('Write a header as "Name: value".');
}

/** Reads the words after `spine mcp`. A client waits on this start, so it does without the command-line library. */
export function parseMcpArguments(words: string[]): Partial<Wrapped> {
  const parsed: Partial<Wrapped> = {};
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") {
      parsed.command = rest.splice(0);
      break;
    }
    const [flag = "", inline] = word.split(/=(.*)/s);
    if (!flag.startsWith("-")) refuse(`Write "--" before the server's command.`);
    if (!FLAGS.includes(flag)) refuse(`${flag} is not an option of \`spine mcp\`.${didYouMean(flag, FLAGS)}`);
    const value = inline ?? rest.shift();
    if (value === undefined || value === "--") refuse(`${flag} needs a value.`);
    if (flag === "--header") parsed.headers = [...(parsed.headers ?? []), value];
    else if (flag !== "--transport") parsed[FIELDS[flag as keyof typeof FIELDS]] = value;
    else if (value === "http" || value === "sse") parsed.transport = value;
    else refuse('--transport is "http" or "sse".');
  }
  check(parsed);
  return parsed;
}
