import { optionsIn } from "../../../core/config/wrapped.ts";
import type { Client, ListedServer } from "../../clients/client.ts";
import { same } from "../../clients/documents/config-drafts.ts";
import { launchOf, withLaunch } from "../../clients/entries.ts";
import { pathOf, serversOf, switchedOff } from "../../clients/index.ts";
import { spineEntryOf, wrapsServer } from "../../clients/spine-entry.ts";
import { holdsKeys } from "../plan/backups.ts";
import { type Slot, sameSlot } from "../plan/records.ts";
import type { SetupPlan } from "../plan/setup-plan.ts";
import { addToConfig, describeAddedServers, recordAddedServers, type Source } from "../servers/new-servers.ts";
import { reasonToLeave, unwrapped, withReferences } from "./wrap.ts";

/** A wrapped server's options, such as its sandbox, go by its name. So they are copied when it gets another. */
function carryOptions(plan: SetupPlan, wrappedAs: string | undefined, to: Slot): void {
  if (wrappedAs === to.name) return;
  for (const from of plan.slots().filter(({ name }) => name === wrappedAs)) {
    const options = optionsIn(plan.entry(from) ?? {});
    const target = { name: to.name, project: from.project ?? to.project };
    if (Object.keys(options).length > 0 && (to.project ?? target.project) === target.project)
      plan.addEntry(target, { ...plan.entry(target), ...options });
  }
}

/** Takes a client's servers out of its files, and into Spine's config. With no names, it takes all that can go. */
export async function hide(
  plan: SetupPlan,
  client: Client,
  names: string[],
  dryRun: boolean | undefined,
): Promise<void> {
  const { drafts, record, place } = plan;
  const isWanted = ({ name }: { name: string }): boolean => names.length === 0 || names.includes(name);
  for (const move of plan.moves().filter((one) => one.client === client.id && isWanted(one.from))) {
    Object.assign(plan.claimOf(move) ?? {}, { hidden: true });
    plan.say(client.title, "keep", `"${move.from.name}" is hidden already.`, move.from.name);
  }
  const wrappedAs = new Map<ListedServer, string | undefined>();
  const servers = serversOf(client, place).flatMap((server): ListedServer[] => {
    const entry = spineEntryOf(server.raw);
    if (entry && !(wrapsServer(entry) && record.homes.includes(entry.home))) return [];
    const bare = { ...server, raw: unwrapped(client, server.raw) };
    wrappedAs.set(bare, entry?.name);
    return [bare];
  });
  const source: Source = { title: client.title, id: client.id, client, formatOf: () => client.format, servers };
  const admitted = await addToConfig(plan, source, servers.filter(isWanted), {
    dryRun,
    reasonToSkip: (server) => reasonToLeave(plan, client, server) ?? switchedOff(client, server, place),
    skipped: ({ name }, reason) =>
      plan.say(client.title, names.length > 0 ? "fail" : "keep", `"${name}" is not hidden: ${reason}.`, name),
  });
  for (const one of admitted) {
    const { name, list } = one.server;
    carryOptions(plan, wrappedAs.get(one.server), one.slot);
    // The record holds references in place of keys, so that it can be read even when the vault cannot.
    const launch = withReferences(plan.keyring, client, one.slot.name, launchOf(one.server.raw));
    const raw = withLaunch(client.format, one.server.raw, launch);
    drafts.set(list.file, pathOf(one.server), raw);
    const text = drafts.take(list.file, list.path, name);
    const source = text === undefined || holdsKeys(text, raw, plan.keyring) ? undefined : text;
    const created = one.created || plan.moves().some((move) => move.created && sameSlot(move.to, one.slot));
    for (const stale of plan.moves().filter(({ from }) => from.name === name && same(from.list, list)))
      plan.forget(stale);
    record.hidden.push({
      client: client.id,
      from: { name, list, raw },
      source,
      to: one.slot,
      entry: plan.entry(one.slot) ?? {},
      created,
    });
    plan.noteProject(list);
    plan.unwrapped.push(name);
    plan.say(client.title, "hide", describeAddedServers(plan, one), name);
  }
  recordAddedServers(plan, source, admitted);
  if (admitted.length > 0 && client.defers)
    plan.say(
      client.title,
      "note",
      `${client.title} loads tools only when it needs them, so hiding saves little there.`,
    );
}
