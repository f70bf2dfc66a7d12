import type * as z from "zod";
import { type Caller, OWNER } from "../../core/caller.ts";
import { moveKeys } from "../../core/config/config-keys.ts";
import { jsonc } from "../../core/config/jsonc-format.ts";
import { type ConfigProblem, loadConfig } from "../../core/config/load.ts";
import { PlannedSecrets, readSecrets } from "../../core/config/planned-secrets.ts";
import { SpineError } from "../../core/errors.ts";
import { requireOwner } from "../../core/oversight.ts";
import { requireVersion, versionOf } from "../../core/versions.ts";
import { type JsonObject, objectIn } from "../../lib/json/json.ts";
import { type ConfigChanges, changesBetween } from "./config-changes.ts";
import type { AdminParts, configView } from "./parts.ts";

type ConfigView = z.input<typeof configView>;

function refuseLine(what: string, { line, message }: ConfigProblem): never {
  throw new SpineError("validation", `${what} Line ${line}: ${message}`, {
    hint: "Mend that line. Nothing was changed.",
    details: { line },
  });
}

export function requireUsable(text: string): void {
  const problem = loadConfig(text).problems.find(({ effect }) => effect === "file");
  if (problem) refuseLine("The config cannot be used.", problem);
}

/** An entry that was broken already may stay so, since that must not hold up an edit of something else. */
function requireNoBrokenServer(present: string, text: string): void {
  const broken = (one: string): ConfigProblem[] => loadConfig(one).problems.filter(({ effect }) => effect === "entry");
  const known = broken(present);
  const problem = broken(text).find(({ server, project }) =>
    known.every((old) => old.server !== server || old.project !== project),
  );
  if (problem) refuseLine("A server could not be used.", problem);
}

/** Writes what `edit` makes of the present text, under the database's lock, and notes the change in the chronicle. */
export function editConfig(
  { host, events, chronicle }: AdminParts,
  what: JsonObject,
  edit: (text: string) => string,
): void {
  host.db.transaction(() => {
    const text = edit(host.config.text());
    requireUsable(text);
    chronicle.append({ user: OWNER, type: "config.changed", data: what });
    events.publish("config.changed", what, OWNER);
    host.config.replace(text);
  });
}

export function readConfig({ host: { config } }: AdminParts, caller: Caller): ConfigView {
  requireOwner(caller);
  const text = config.text();
  const { problems } = loadConfig(text);
  const usable = problems.every(({ effect }) => effect !== "file");
  return { text, version: versionOf(text), usable, problems: problems.map(({ line, message }) => ({ line, message })) };
}

const placeholdersIn = (text: string): number => text.split("[redacted").length;

export function requireNoLostKey(present: string, given: string): void {
  if (placeholdersIn(given) <= placeholdersIn(present)) return;
  throw new SpineError("validation", "A key in the config is shown as redacted, and saving that would lose it.", {
    hint: "Store the key as a secret, and write ${secret:NAME} in its place.",
  });
}

/** Saves the text, with its plain keys moved to the vault. */
export async function replaceConfig(
  parts: AdminParts,
  caller: Caller,
  { text: given, version, dry_run }: { text: string; version?: string; dry_run?: boolean },
): Promise<ConfigView & ConfigChanges> {
  requireOwner(caller);
  const check = (present: string): void => {
    requireVersion("the config", version, versionOf(present));
    requireNoLostKey(present, given);
    requireUsable(given);
    requireNoBrokenServer(present, given);
  };
  // The text is checked first, so that a refusal leaves no key behind.
  const before = parts.host.config.text();
  check(before);
  const changes = changesBetween(before, given);
  if (dry_run) return { ...readConfig(parts, caller), ...changes };
  const planned = new PlannedSecrets(await readSecrets(parts.vault), () => false);
  const root = objectIn(jsonc.parse(given));
  const text = given.trim() === "" ? "{}\n" : moveKeys(given, root, planned);
  await planned.store(parts.vault);
  editConfig(parts, { change: "replaced" }, (present) => {
    check(present);
    return text;
  });
  return { ...readConfig(parts, caller), ...changes };
}
