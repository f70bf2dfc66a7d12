import type { JsonObject } from "../../../../core/json.ts";
import type { FoundServer } from "../../clients/found-servers.ts";
import { realPath } from "../../clients/real-path.ts";
import { projectAt } from "../../project.ts";
import type { Claim } from "./claims.ts";
import { forwardsOf, inheritedBy, withForwards } from "./inherited.ts";
import type { Slot } from "./moves.ts";
import { type Surroundings, twinsOf } from "./obstacles.ts";
import { describeSlot, type Plan } from "./plan.ts";
import { describeEntry } from "./secret-values.ts";

interface Adopted {
  slot: Slot;
  entry: JsonObject;
  /** False when Spine had the same entry already. */
  created: boolean;
}

/** Where servers come from. */
export interface Origin {
  /** Added to a name that is taken. */
  id: string;
  /** A project's own may hide a general one among them, as it did in the client. */
  servers: FoundServer[];
}

/** The server's rules and its twins' restrictions, for the projects that they and the slot have in common. */
function rulesFor(plan: Plan, server: FoundServer, { project: home }: Slot, around: Surroundings): Claim["rules"] {
  const borrowed = twinsOf(server, around).flatMap(({ rules }) => rules.filter(({ effect }) => effect !== "allow"));
  return [...server.rules, ...borrowed].flatMap(({ tool, effect, respells, project: folder }) => {
    const project = folder && plan.projectKey(folder);
    // A subfolder's or worktree's rule holds for the whole repository in Spine, which only a restriction may.
    const widens = folder !== undefined && projectAt(folder).id !== realPath(folder);
    const elsewhere = home !== undefined && project !== undefined && project !== home;
    return elsewhere || ((widens || server.unapproved) && effect === "allow")
      ? []
      : [{ tool, effect, respells, project }];
  });
}

function slotFor(plan: Plan, server: FoundServer, entry: JsonObject, { id, servers }: Origin): Slot {
  const project = server.list.project && plan.projectKey(server.list.project);
  const hidesOnPurpose = servers.some((other) => other !== server && other.name === server.name);
  const clashes = (name: string, other: Slot): boolean =>
    other.name === name &&
    (other.project === project ||
      (!hidesOnPurpose && (project === undefined || other.project === undefined) && !plan.holds(other, entry)));
  const isFree = (name: string): boolean =>
    plan.holds({ name, project }, entry) || !plan.slots().some((other) => clashes(name, other));
  let name = server.name;
  for (let count = 1; !isFree(name); count++) name = `${server.name}-${id}${count > 1 ? `-${count}` : ""}`;
  return { name, project };
}

/** Puts a client's server into config.json, with its switches and rules. */
export function adopt(plan: Plan, server: FoundServer, origin: Origin, around: Surroundings): Adopted {
  const { list, offIn = [] } = server;
  const off = server.off || (list.project !== undefined && offIn.length > 0);
  const inherited = server.inherits && !server.unapproved ? inheritedBy(server.name, server.entry, process.env) : {};
  const entry = withForwards(off ? { ...server.entry, disabled: true } : server.entry, inherited);
  const slot = slotFor(plan, server, entry, origin);
  const created = !plan.holds(slot, entry);
  plan.addEntry(slot, created ? entry : withForwards(plan.entry(slot) as JsonObject, forwardsOf(entry)));
  plan.claim({ slot, source: origin.id, name: server.name, rules: rulesFor(plan, server, slot, around) });
  for (const folder of slot.project === undefined ? offIn : []) {
    const hiding = { name: slot.name, project: plan.projectKey(folder) };
    if (plan.entry(hiding) === undefined) plan.addEntry(hiding, switchedOff(entry));
  }
  return { slot, entry, created };
}

/** The entry that hides a general server in one project. */
export function switchedOff({ command, url }: JsonObject): JsonObject {
  return { command, url, disabled: true };
}

export function describeAdopted({ name }: FoundServer, { slot, entry }: Adopted): string {
  const renamed = slot.name === name ? "" : `"${name}" as `;
  return `${renamed}${describeSlot(slot)}${entry.disabled ? ", switched off" : ""}: ${describeEntry(entry)}`;
}
