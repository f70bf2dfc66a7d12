import { basename, sep } from "node:path";
import { escapeStart, escapeText } from "../../../core/config/expand.ts";
import { serverSchema } from "../../../core/config/schema.ts";
import { type JsonObject, mapStrings } from "../../../core/json.ts";
import { type Dialect, Immovable, type ListedServer, type Rule } from "./client.ts";

/** Gives Spine's spelling of `${inner}`, or `undefined` where the client takes it as plain text. */
type Variable = (inner: string) => string | undefined;

const LABELS = ["name", "description", "gallery", "version", "icon"];
const ALLOW_LISTS = ["autoApprove", "alwaysAllow"];
const PASSED_TO_SERVER = ["args", "env", "url", "headers"];

/** An entry whose values Spine expands to just what the client would have passed on. */
export function respell(entry: JsonObject, variable: Variable, { expandsTilde = false } = {}): JsonObject {
  const fields = Object.entries(entry).map(([key, value]) => [
    key,
    mapStrings(value, (text) => {
      const respelled = text.replace(/\$\{([^{}]+)\}/g, (whole, inner) => variable(inner) ?? escapeText(whole));
      const expands = !PASSED_TO_SERVER.includes(key) || (expandsTilde && key === "args" && text.startsWith("~"));
      return expands ? respelled : escapeStart(respelled);
    }),
  ]);
  return Object.fromEntries(fields);
}

export const noVariables: Variable = () => undefined;

/** The variables of VS Code and Cursor. One that is unset is empty there. */
export function editorVariables({ list }: ListedServer): Variable {
  return (inner) => {
    if (inner === "workspaceFolder" || inner === "userHome") return `\${${inner}}`;
    if (inner === "pathSeparator" || inner === "/") return sep;
    if (inner === "workspaceFolderBasename" && list.project) return basename(list.project);
    if (/^env:\w+$/.test(inner)) return `\${${inner}:-}`;
    if (inner.startsWith("input:")) throw new Immovable(`only the editor can ask for its \${${inner}}`);
    throw new Immovable("it uses a ${...} variable that only the editor can fill in");
  };
}

export function refuseUnknown(keys: string[]): void {
  if (keys.some((key) => /^(oauth|auth$|scopes$)/.test(key))) throw new Immovable("the client holds its OAuth sign-in");
  if (keys.length > 0) throw new Immovable(`Spine has nothing like its setting "${keys.join('", "')}"`);
}

/** The fields of an entry in the common JSON shape. Any that Spine would ignore could be a restriction. */
export function commonFields(raw: JsonObject): JsonObject {
  const fields = Object.entries(raw).filter(
    ([key, value]) => value !== null && !LABELS.includes(key) && !ALLOW_LISTS.includes(key),
  );
  refuseUnknown(fields.map(([key]) => key).filter((key) => !Object.hasOwn(serverSchema.shape, key)));
  return Object.fromEntries(fields);
}

/** The five known clients ignore these lists, so they count only in a file of another. */
function rulesInEntry({ raw, list: { file, project } }: ListedServer): Rule[] {
  const tools = ALLOW_LISTS.flatMap((key) => (Array.isArray(raw[key]) ? raw[key] : []));
  return tools.map((tool) => ({ tool: String(tool), effect: "allow", file, project }));
}

/** A file of no known client: its values are taken as Spine's own. */
export const plainDialect: Dialect = {
  translate({ raw }) {
    if (JSON.stringify(raw).includes("${input:")) throw new Immovable("only VS Code can ask for its ${input:...}");
    return commonFields(raw);
  },
  limits: (server) => ({ rules: rulesInEntry(server) }),
};
