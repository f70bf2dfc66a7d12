import { existsSync } from "node:fs";
import { valueAt } from "../../../core/config/format.ts";
import { isObject, type JsonObject, objectIn } from "../../../lib/json/json.ts";
import type { Client, ListedServer } from "../../clients/client.ts";
import { inClientTerms } from "../../clients/config-entry.ts";
import { formatOf, same, withoutMark } from "../../clients/documents/config-drafts.ts";
import { forwarding, LAUNCH_KEYS, type Launch, launchOf, omit, pick, withLaunch } from "../../clients/entries.ts";
import { listsOf, pathOf } from "../../clients/index.ts";
import { isTracked } from "../../clients/paths.ts";
import { earlierVersions } from "../plan/backups.ts";
import { type Move, type Slot, sameSlot } from "../plan/records.ts";
import type { SetupPlan } from "../plan/setup-plan.ts";
import { forwardsOf, withoutForwards } from "./inherited-variables.ts";

/** A hidden server as its client would have it now, with vault references for its keys. */
export interface RestoredEntry extends ListedServer {
  /** The settings that have changed in config.json since the move, and that a client's entry cannot hold. */
  edits: JsonObject;
}

/** The client's old entry with the changes made since in config.json, such as a new argument. */
export function restoredEntry(plan: SetupPlan, { format }: Client, { from, to, entry }: Move): RestoredEntry {
  const [then, now] = [withoutForwards(entry), withoutForwards(plan.entry(to) ?? entry)];
  const settings = Object.keys(omit({ ...then, ...now }, [...LAUNCH_KEYS, "cwd"]));
  const edits = Object.fromEntries(settings.filter((key) => !same(then[key], now[key])).map((key) => [key, now[key]]));
  const merge = (own: unknown, old: unknown, current: unknown): unknown => {
    if (same(old, current)) return own;
    if (typeof current === "string") {
      const spelled = inClientTerms(current, format, from.list);
      if (spelled === undefined) edits.command = current;
      return spelled ?? own;
    }
    const within = (key: string | number, aligned = true): unknown =>
      merge(
        aligned ? valueAt(own, [key]) : undefined,
        aligned ? valueAt(old, [key]) : undefined,
        valueAt(current, [key]),
      );
    if (Array.isArray(current))
      return current.map((_word, index) => within(index, valueAt(old, ["length"]) === current.length) ?? "");
    const keys = Object.keys({ ...objectIn(own), ...objectIn(current) });
    const pairs = keys.map((key) => [key, within(key)]).filter(([, value]) => value !== undefined);
    return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
  };
  const [own, old, current] = [from.raw, then, now].map((one) => ({ ...launchOf(one), cwd: one.cwd }));
  const { cwd, ...launch } = objectIn(merge(own, old, current));
  return { ...from, raw: { ...withLaunch(format, from.raw, launch as Launch), cwd }, edits };
}

/** Why a server cannot go back into its client's file, as a clause. */
export function reasonToStayInSpine({ drafts }: SetupPlan, { from }: Move): string | undefined {
  const { list } = from;
  if (list.inProject && !existsSync(list.project ?? "")) return `${list.project} is gone`;
  if (isTracked(list.file)) return `${list.file} is tracked by git`;
  return drafts.get(list.file, pathOf(from)) === undefined ? undefined : `${list.file} has a new "${from.name}"`;
}

/** Writes a server into its client's file, with the comments that it had there. */
export function restoreToClient(plan: SetupPlan, move: Move, raw: JsonObject): void {
  const { file } = move.from.list;
  if (move.source) plan.drafts.set(file, pathOf(move.from), move.from.raw, move.source);
  plan.drafts.set(file, pathOf(move.from), raw);
  plan.restoring = true;
}

/** The entries with which release 0.1.0 switched a general server off in single projects. */
export function switchesFor(plan: SetupPlan, { to, entry }: Move): Slot[] {
  const shapes = [entry, plan.entry(to) ?? {}].map(({ command, url }) => ({ command, url, disabled: true }));
  return plan
    .slots()
    .filter(
      (slot) => slot.name === to.name && slot.project && !to.project && shapes.some((shape) => plan.holds(slot, shape)),
    );
}

/** Ends a move. The entry leaves config.json too, unless it was there before or another client still uses it. */
export function endMove(plan: SetupPlan, move: Move, options: JsonObject = {}): void {
  plan.forget(move);
  if (!move.created || plan.moves().some(({ to }) => sameSlot(to, move.to))) return;
  for (const slot of switchesFor(plan, move)) plan.removeEntry(slot);
  // Another client may wrap a server of this name, which must not lose its sandbox.
  plan.removeEntry(move.to, { ...pick(plan.entry(move.to) ?? {}, ["sandbox"]), ...options });
}

/** Rebuilds the moves of release 0.1.0 from their claims and any readable backup, when their own record is lost. */
export async function lostMoves(plan: SetupPlan, client: Client): Promise<Move[]> {
  const moves: Move[] = [];
  for (const { slot, source, name } of plan.records.released ? [] : plan.record.claims) {
    const entry = source === client.id ? plan.entry(slot) : undefined;
    const list = listsOf(client, { ...plan.place, project: slot.project }).find(
      ({ project }) => project === slot.project,
    );
    if (!entry || !list || plan.drafts.get(list.file, [...list.path, name]) !== undefined) continue;
    const path = [...list.path, name];
    const backup = (await earlierVersions(plan, list.file)).find(({ value }) => isObject(valueAt(value, path)));
    const saved = backup && objectIn(valueAt(backup.value, path));
    const [text] = backup ? formatOf(list.file).take(withoutMark(backup.text), list.path, [name]).sources : [];
    const switches = client.format.switches?.(entry) ?? { disabled: entry.disabled };
    const raw = saved ?? forwarding(client, switches, Object.keys(forwardsOf(entry)));
    const from = { name, list, raw };
    moves.push({ client: client.id, from, source: text, to: slot, entry: saved ? entry : {}, created: false });
  }
  return moves;
}
