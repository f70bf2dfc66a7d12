import { mapStrings } from "../../lib/json/json.ts";
import { SpineError } from "../errors.ts";

export interface Variables {
  env: Readonly<Record<string, string | undefined>>;
  homeFolder?: string;
  workspaceFolder?: string;
  /** Gives the value of a whole reference: `${secret:NAME}`, `${user-secret:NAME}` or `op://vault/item/field`. */
  secret(reference: string): string;
}

const REFERENCE = /^~(?=$|[\\/])|^op:\/\/.+$|\$\{([^{}]+|[\w:]+:-(?:[^{}]|\$\{(?:user-)?secret:[^{}]+\})+)\}/g;
const SECRET = /\$\{(?:user-)?secret:[^{}]+\}/g;
// Not `$$` or a backslash: passwords, shell scripts and Windows paths are pasted with those in them.
const LITERAL = /\$\{literal:(?!-)([^{}]+)\}/g;
const VARIABLE = /^(?:env:)?([A-Za-z_][\w.()]*)(?::-(.*))?$/s;

const literal = (text: string): string => `\${literal:${text}}`;

/** Text that expands to itself. `~` and `op://` mean something only at the start of a value. */
export function escapeText(text: string, { atStart = true } = {}): string {
  const escaped = text.replace(/\$(?=\{)/g, literal);
  return atStart ? escapeStart(escaped) : escaped;
}

export function escapeStart(text: string): string {
  return text.replace(/^op(?=:\/\/)|^~(?=$|[\\/])/, literal);
}

export function unescapeText(text: string): string {
  return text.replace(LITERAL, "$1");
}

/** A value in pieces. An escape counts as text. */
export function splitReferences(text: string): { text: string; reference: boolean }[] {
  const found = [...text.matchAll(REFERENCE)].filter(([whole]) => unescapeText(whole) === whole);
  const cuts = [0, ...found.flatMap(({ 0: whole, index }) => [index, index + whole.length])];
  return cuts.map((start, index) => ({ text: text.slice(start, cuts[index + 1]), reference: index % 2 === 1 }));
}

/** The variables that a config value refers to. */
export function variablesNamedIn(value: unknown): string[] {
  const names: string[] = [];
  mapStrings(value, (text) => {
    for (const [, inner = ""] of text.matchAll(REFERENCE)) names.push(...(VARIABLE.exec(inner)?.slice(1, 2) ?? []));
    return text;
  });
  return names;
}

/** The value is sound, and only the caller has no project's folder to put in it. */
export class NoProjectError extends SpineError {
  constructor() {
    super("not_configured", "${workspaceFolder} has no value.", {
      hint: "Start in a git repository, or set SPINE_PROJECT. For Claude Desktop or the network, write a folder's path.",
    });
  }
}

function unset(what: string, hint: string): never {
  throw new SpineError("not_configured", `${what} has no value.`, { hint });
}

function resolve(whole: string, inner: string | undefined, variables: Variables): string {
  if (whole === "~" || inner === "userHome") return variables.homeFolder ?? unset(whole, "Write the full path.");
  if (inner === undefined || /^(user-)?secret:/.test(inner)) return variables.secret(whole);
  if (inner.startsWith("input:")) unset(whole, "Spine cannot ask for VS Code inputs. Put the value in the entry.");
  const [, name, fallback] = VARIABLE.exec(inner) ?? [];
  // Not a variable: an escape, or a shell script's own `${1}` or `${#list[@]}`.
  if (name === undefined) return unescapeText(whole);
  if (name === "workspaceFolder") {
    const folder = variables.workspaceFolder ?? fallback;
    if (folder === undefined) throw new NoProjectError();
    return folder;
  }
  const value = variables.env[name];
  if (fallback !== undefined) return value || fallback.replace(SECRET, (reference) => variables.secret(reference));
  return (
    value ??
    unset(
      whole,
      `Set ${name} in Spine's environment, or give a default: \${${name}:-default}. For a key, use \`spine secret set ${name}\`, and write \${secret:${name}} in config.json.`,
    )
  );
}

/** Expands every string in a config value. What a variable holds is never expanded again. */
export function expand<T>(value: T, variables: Variables): T {
  return mapStrings(value, (text) =>
    text.replace(REFERENCE, (whole, inner: string | undefined) => resolve(whole, inner, variables)),
  );
}

/** Where references to secrets get their values. */
export interface SecretSource {
  /** `user` is whose `${user-secret:NAME}` it is. Without one, such a reference is refused. */
  resolve(reference: string, user?: string): Promise<string>;
}

/** Expands a value for use, secrets included. The result must be neither stored nor shown. */
export async function expandWithSecrets<T>(
  value: T,
  variables: Omit<Variables, "secret">,
  secrets: SecretSource,
  user?: string,
): Promise<T> {
  const values = new Map<string, string>();
  expand(value, { ...variables, secret: (reference) => values.set(reference, "").get(reference) ?? "" });
  for (const reference of values.keys()) values.set(reference, await secrets.resolve(reference, user));
  return expand(value, { ...variables, secret: (reference) => values.get(reference) ?? "" });
}
