import { unescapeText } from "../../../../core/config/expand.ts";
import { canonicalJson, isObject, type JsonObject, mapStrings, objectIn } from "../../../../core/json.ts";
import type { Client, ListedServer } from "../../clients/client.ts";
import { switchedOff } from "./adopt.ts";
import { withoutForwards } from "./inherited.ts";
import { type Move, sameSlot } from "./moves.ts";
import { describeSlot, type Plan, type Step } from "./plan.ts";

const same = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);
// A key that was written as a number comes back from the vault as text.
const asText = (value: unknown): unknown => (typeof value === "number" ? String(value) : value);
const keepsLength = (a: unknown, b: unknown): boolean => Array.isArray(a) && Array.isArray(b) && a.length === b.length;
const changedKeys = (a: JsonObject, b: JsonObject): string[] =>
  Object.keys({ ...a, ...b }).filter((key) => !same(asText(a[key]), asText(b[key])));

/** A value as the client must spell it to mean the same, if it can. */
function inClientTerms(client: Client, server: ListedServer, value: unknown): unknown {
  let fits = true;
  const spelled = mapStrings(value, (text) => {
    const guess = unescapeText(text.replace(/(\$\{env:\w+):-\}/g, "$1}"));
    try {
      fits &&= objectIn(client.translate({ ...server, raw: { env: { guess } } }).env).guess === text;
    } catch {
      fits = false;
    }
    return guess;
  });
  return fits ? spelled : undefined;
}

/** The client's entry with the edits made since in config.json, such as a new key. `whole` when it can hold them all. */
function withEdits(
  client: Client,
  { from, entry: moved }: Move,
  edited: JsonObject,
): { raw: JsonObject; whole: boolean } {
  const [entry, current] = [withoutForwards(moved), withoutForwards(edited)];
  const raw = { ...from.raw };
  let whole = true;
  const carry = (target: JsonObject, key: string, value: unknown): void => {
    const spelled = inClientTerms(client, from, value);
    if (value === undefined) delete target[key];
    else if (spelled === undefined) whole = false;
    else target[key] = spelled;
  };
  for (const key of changedKeys(entry, current)) {
    if (key === "env" || key === "headers") {
      const ownKey = key === "env" ? key : client.headersKey;
      const values = { ...objectIn(raw[ownKey]) };
      const now = objectIn(current[key]);
      for (const name of changedKeys(objectIn(entry[key]), now)) carry(values, name, now[name]);
      raw[ownKey] = values;
    } else if (key === "args" && keepsLength(entry.args, current.args)) {
      // The others stay as the client had them, whatever variables they hold.
      const values = { ...(raw.args as unknown[]) } as object as JsonObject;
      const [then, now] = [entry.args, current.args].map((args) => ({ ...(args as object) })) as [
        JsonObject,
        JsonObject,
      ];
      for (const index of changedKeys(then, now)) carry(values, index, now[index]);
      raw.args = Object.values(values);
    } else if (["command", "args", "cwd", "url"].includes(key)) carry(raw, key, current[key]);
    else whole = false;
  }
  return { raw, whole };
}

/** Puts a moved server back into its client, and takes it out of Spine unless something would be lost. */
export function restore(plan: Plan, client: Client, move: Move): void {
  const { name, list } = move.from;
  const say = (action: Step["action"], text: string): void =>
    void plan.steps.push({ action, client: client.title, server: name, text });
  const path = [...list.path, name];
  const current = plan.keyring.reveal(plan.entry(move.to));
  const { raw, whole } = withEdits(client, move, isObject(current) ? current : move.entry);
  const present = plan.drafts.get(list.file, path);
  plan.moves = plan.currentMoves().filter((other) => !same(other, move));

  if (present !== undefined && !same(present, raw)) {
    say("keep", `${list.file} has a new "${name}", so the old one stays in Spine as ${describeSlot(move.to)}.`);
    return;
  }
  plan.drafts.set(list.file, path, raw, same(raw, move.from.raw) ? move.source : undefined);
  say("restore", `"${name}" in ${list.file}`);
  if (!whole)
    say("note", `${describeSlot(move.to)} stays in Spine too: it has edits there that ${client.title} cannot take.`);
  if (!whole) return;
  plan.release(({ slot, source, name: own }) => sameSlot(slot, move.to) && source === client.id && own === name);
  if (!move.created || plan.moves.some(({ to }) => sameSlot(to, move.to))) return;
  plan.removeEntry(move.to);
  const hiding = [move.entry, objectIn(current)].map(switchedOff);
  for (const slot of plan.slots()) {
    if (slot.name === move.to.name && hiding.some((entry) => plan.holds(slot, entry))) plan.removeEntry(slot);
  }
}
