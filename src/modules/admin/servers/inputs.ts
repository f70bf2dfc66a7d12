import { escapeText } from "../../../core/config/expand.ts";
import { valueAt } from "../../../core/config/format.ts";
import { parsePasted } from "../../../core/config/new-server.ts";
import type { PlannedSecrets } from "../../../core/config/planned-secrets.ts";
import { SpineError } from "../../../core/errors.ts";
import { type JsonObject, mapStrings, objectIn } from "../../../lib/json/json.ts";

// An entry for VS Code may hold `${input:ID}`, for which that editor asks its user.
const INPUT = /\$\{input:([^{}]+)\}/g;

interface Input extends JsonObject {
  id: string;
  description?: string;
  secret: boolean;
}

type Entries = [name: string, entry: JsonObject][];

function inputsOf(pasted: string, entries: Entries): Input[] {
  const root = valueAt(parsePasted(pasted), ["value"]);
  const declared = [valueAt(root, ["inputs"]), valueAt(root, ["mcp", "inputs"])].filter(Array.isArray).flat();
  const ids = new Set(Array.from(JSON.stringify(entries).matchAll(INPUT), ([, id = ""]) => id));
  return [...ids].map((id) => {
    const own = declared.map(objectIn).find((one) => one.id === id);
    const description = typeof own?.description === "string" ? own.description : undefined;
    return { id, description, secret: !own || own.password === true };
  });
}

/** The entries with each input filled in, a secret one by reference. If a value is missing, the error lists them all. */
export function withInputs(
  pasted: string,
  entries: Entries,
  given: Record<string, string>,
  planned: PlannedSecrets,
): Entries {
  const inputs = inputsOf(pasted, entries);
  const values = new Map(Object.entries(given).map(([id, value]) => [id, value.trim()]));
  const missing = inputs.filter(({ id }) => !values.get(id));
  if (missing.length > 0) {
    throw new SpineError("validation", `It needs a value for ${missing.map(({ id }) => `"${id}"`).join(", ")}.`, {
      hint: 'Give "inputs". Nothing was added.',
      details: { inputs },
    });
  }
  const filled = (server: string, id: string, offset: number): string => {
    const value = values.get(id) ?? "";
    const isSecret = inputs.some((input) => input.id === id && input.secret);
    return isSecret ? planned.keep(server, id, value) : escapeText(value, { atStart: offset === 0 });
  };
  return entries.map(([name, entry]) => [
    name,
    mapStrings(entry, (text) => text.replace(INPUT, (_whole, id: string, offset: number) => filled(name, id, offset))),
  ]);
}
