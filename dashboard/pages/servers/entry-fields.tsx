import type { VNode } from "preact";
import { fieldError } from "../../api/request.ts";
import { Field, type Values } from "../../ui/form.tsx";

export type Kind = "command" | "url" | "openapi";
export type Entry = Record<string, unknown>;

/** Words as a shell would split them. Only a line's end can be escaped, so that a Windows path stays whole. */
function wordsOf(line: string): string[] {
  const words = line.replace(/\s\\\r?\n/g, " ").match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function quoted(word: string): string {
  if (/^[^\s"']+$/.test(word)) return word;
  return word.includes('"') ? `'${word.replaceAll("'", `'"'"'`)}'` : `"${word}"`;
}

function pairsOf(field: string, text: string | undefined, form: string): Record<string, string> | undefined {
  const lines = text?.split("\n").filter((line) => line.trim() !== "");
  const pairs = lines?.map((line, index) => {
    const [, name, value = ""] = /^\s*(?:export\s+)?([\w.-]+)\s*[:=]\s*(.*?)\s*$/.exec(line) ?? [];
    if (!name) throw fieldError(field, `Write line ${index + 1} as ${form}.`);
    return [name, value.replace(/^(["'])(.*)\1$/, "$2")];
  });
  return pairs?.length ? Object.fromEntries(pairs) : undefined;
}

const linesOf = (pairs: unknown, between: string): string =>
  Object.entries(pairs ?? {})
    .map((pair) => pair.join(between))
    .join("\n");

/** The settings that the fields of this kind stand for. One that was left empty is undefined. */
export function entryOf(kind: Kind, { line = "", env, cwd, url, headers, openapi, auth }: Values): Entry {
  if (kind === "openapi") return { openapi: openapi?.trim(), url: url?.trim(), auth: auth?.trim() };
  if (kind === "url") return { url: url?.trim(), headers: pairsOf("headers", headers, "Name: value") };
  const [command, ...args] = wordsOf(line);
  return {
    command,
    args: args.length > 0 ? args : undefined,
    env: pairsOf("env", env, "NAME=value"),
    cwd: cwd?.trim(),
  };
}

export function fieldValuesOf({ command, args = [], env, cwd, url, headers, openapi, auth }: Entry): Values {
  const line = [command ?? [], args].flat().map(String).map(quoted).join(" ");
  const values = { line, env: linesOf(env, "="), headers: linesOf(headers, ": "), cwd, url, openapi, auth };
  return Object.fromEntries(Object.entries(values).filter(([, text]) => text && typeof text === "string")) as Values;
}

/** The kind of fields that can hold this entry without changing it, if any can. */
export function kindOf(entry: Entry): Kind | undefined {
  const kind = (["openapi", "command", "url"] as const).find((key) => entry[key]);
  const meaning = (value: unknown): string =>
    JSON.stringify(value ?? [], (_key, one) => (typeof one === "object" ? one : String(one))).replace("{}", "[]");
  const values = fieldValuesOf(entry);
  try {
    const read = Object.entries(kind ? entryOf(kind, values) : {});
    const fits = read.every(([key, value]) => meaning(value) === meaning(entry[key]));
    return fits && !values.line?.includes("\n") ? kind : undefined;
  } catch {
    return undefined;
  }
}

export function EntryFields({ kind, initial = {} }: { kind: Kind; initial?: Values }): VNode {
  if (kind === "command") {
    return (
      <>
        <Field
          label="Command"
          name="line"
          initial={initial.line}
          rows={2}
          mono
          required
          placeholder="npx -y some-mcp-server"
        />
        <Field label="Variables" name="env" initial={initial.env} rows={3} mono hint="One NAME=value a line." />
        <Field label="Folder" name="cwd" initial={initial.cwd} mono hint="Where it runs, if not in the project." />
      </>
    );
  }
  if (kind === "url") {
    return (
      <>
        <Field label="URL" name="url" initial={initial.url} mono required placeholder="https://example.com/mcp" />
        <Field label="Headers" name="headers" initial={initial.headers} rows={3} mono hint="One Name: value a line." />
      </>
    );
  }
  return (
    <>
      <Field
        label="Document"
        name="openapi"
        initial={initial.openapi}
        mono
        required
        hint="Its URL, or its full path where the hub runs."
      />
      <Field
        label="The API's URL"
        name="url"
        initial={initial.url}
        mono
        hint="If the document names none, or another."
      />
      <Field label="Key" name="auth" initial={initial.auth} secret={!initial.auth} mono />
    </>
  );
}
