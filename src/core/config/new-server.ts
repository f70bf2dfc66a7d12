import { isObject, type JsonObject } from "../../lib/json/json.ts";
import { valueAt } from "./format.ts";
import { type ParsedJsonc, parseJsonc } from "./jsonc.ts";
import type { PolicyRule } from "./schema.ts";

/** The rule that each server gets as it is added, so that none of its tools writes unasked. */
export function firstRule(server: string): { pattern: string; effect: PolicyRule } {
  return { pattern: `${server}__*`, effect: "ask_writes" };
}

/** A README often leaves the outer braces out. */
export const parsePasted = (text: string): ParsedJsonc => parseJsonc(text.trim().startsWith("{") ? text : `{${text}}`);

/** The entries in text copied from a README: one entry, entries by name, or a client's whole file. */
export function pastedEntries(
  text: string,
  name: string | undefined,
  refuse: (message: string) => never,
): [string, JsonObject][] {
  const parsed = parsePasted(text);
  if (parsed.error) refuse(`The entry is not valid JSON at line ${parsed.error.line}: ${parsed.error.message}.`);
  const root = parsed.value as JsonObject;
  if (["command", "url", "openapi"].some((field) => typeof root[field] === "string"))
    return [[name ?? refuse("Give the server a name before its entry."), root]];
  const named = Object.entries(
    [root.mcpServers, root.servers, valueAt(root, ["mcp", "servers"])].find(isObject) ?? root,
  );
  const entries = named.filter((pair): pair is [string, JsonObject] => isObject(pair[1]));
  if (entries.length === 0) refuse('The entry needs a "command" or a "url".');
  if (name !== undefined && entries.length > 1)
    refuse("That holds several servers. Leave the name out to add them all.");
  return entries.map(([own, entry]) => [name ?? own, entry]);
}

/** Where the first rule of a server that has been removed still is, if it is unchanged and fits no other server. */
export function idleFirstRule(config: unknown, name: string, section: string[]): string[] | undefined {
  const { pattern, effect } = firstRule(name);
  const path = [...section, "policy", pattern];
  const scopes = [config, ...Object.values(valueAt(config, ["projects"]) ?? {})];
  const others = scopes.flatMap((scope) => Object.keys(valueAt(scope, ["mcpServers"]) ?? {}));
  // Names are compared loosely, since a tool's name is respelt for clients.
  const prefix = (server: string): string => `${server.toLowerCase().replace(/[^a-z0-9]/g, "_")}__`;
  const fitsAnother = others.some(
    (other) => prefix(other).startsWith(prefix(name)) || prefix(name).startsWith(prefix(other)),
  );
  return valueAt(config, path) === effect && !fitsAnother && !name.includes("*") ? path : undefined;
}
